#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "libxipc/engine/short_writer.hh"

namespace xipc {

/// The resolved XRL that opens each full request for one method, encoded once.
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
  /// Shared only with its copies.
  std::size_t id_ = 0;
  /// The number of its last short frame.
  mutable std::uint8_t hint_ = 0;
};

/// Writes the requests of one connection, each in the shortest form that the target takes.
class RequestWriter {
 public:
  void allow_short_form() { may_be_short_ = true; }

  [[gnu::always_inline]] void write(Buffer& out, std::uint32_t seqno, const RequestPrefix& prefix,
                                    const ArgsWriter& args) {
    if (!short_.try_write(out, seqno, prefix.id_, prefix.hint_, args)) {
      write_any(out, seqno, prefix, args);
    }
  }

  [[nodiscard]] bool has_bindings() const { return short_.has_bindings(); }
  void forget_bindings() { short_.forget(); }

 private:
  void write_any(Buffer& out, std::uint32_t seqno, const RequestPrefix& prefix,
                 const ArgsWriter& args);

  ShortWriter short_{ShortHeader::Marker::request};
  bool may_be_short_ = false;
};

}  // namespace xipc
