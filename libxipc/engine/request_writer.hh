#pragma once

#include <cstdint>
#include <string_view>

#include "libxipc/wire/compact_frame.hh"
#include "libxipc/wire/frame.hh"

namespace xipc {

/// The resolved XRL that opens each request for one method, encoded once.
class RequestPrefix {
 public:
  RequestPrefix() = default;
  explicit RequestPrefix(std::string_view resolved_xrl);

  [[nodiscard]] Bytes bytes() const { return atom_.view().bytes(); }

  /// Of the full frame.
  [[nodiscard]] std::size_t frame_size(const ArgsWriter& args) const {
    return FrameHeader::size + args_header_size + bytes().size() + args.size;
  }

 private:
  friend class RequestWriter;

  Args atom_;
  /// Shared only with its copies. Zero if the XRL is too long for a target to remember.
  std::size_t id_ = 0;
};

/// Writes the requests of one connection, each in the shortest frame that the target takes.
class RequestWriter {
 public:
  void allow_compact_frames() { may_be_compact_ = true; }

  /// `extend(size)` gives room.
  template <typename Extend>
  [[gnu::always_inline]] void write(Extend extend, std::uint32_t seqno, const RequestPrefix& prefix,
                                    const ArgsWriter& args) {
    if (prefix.id_ == repeatable_id_ && CompactHeader::fits(args)) {
      CompactHeader::store_frame(extend(CompactHeader::size + args.size),
                                 CompactHeader::Marker::request, seqno, args);
    } else {
      write_full(extend(prefix.frame_size(args)), seqno, prefix, args);
    }
  }

 private:
  static constexpr std::size_t no_id = ~std::size_t{0};

  void write_full(std::uint8_t* out, std::uint32_t seqno, const RequestPrefix& prefix,
                  const ArgsWriter& args);

  /// That of the last request, if the next for the same method may be compact.
  std::size_t repeatable_id_ = no_id;
  bool may_be_compact_ = false;
};

}  // namespace xipc
