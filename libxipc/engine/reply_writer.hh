#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "libxipc/engine/short_writer.hh"

namespace xipc {

inline std::size_t full_reply_size(const ArgsWriter& values) {
  return FrameHeader::size + args_header_size + values.size;
}

/// Writes the successful replies of one connection, each in the shortest form that the caller
/// takes.
class ReplyWriter {
 public:
  /// For each binding of the caller's. Ours start afresh then, so that wherever a capture has the
  /// names of a call, it has those of the reply.
  void follow_binding() {
    may_be_short_ = true;
    short_.forget();
  }

  [[gnu::always_inline]] void write(Buffer& out, std::uint32_t seqno, const ArgsWriter& values) {
    if (values.size == 0 && may_be_short_) {
      ShortHeader{ShortHeader::Marker::response, 0, 0, seqno}.store(out.extend(ShortHeader::size));
    } else if (!short_.try_write(out, seqno, 0, hint_, values)) {
      write_any(out, seqno, values);
    }
  }

 private:
  [[gnu::noinline]] void write_any(Buffer& out, std::uint32_t seqno, const ArgsWriter& values) {
    if (may_be_short_ && short_.write(out, seqno, {}, hint_, values)) return;
    const FrameHeader header{
        .type = FrameType::response,
        .seqno = seqno,
        .payload_size = static_cast<std::uint32_t>(args_header_size + values.size)};
    values.write_to(store_args_header(header.store(out.extend(header.frame_size())), values.count));
  }

  ShortWriter short_{ShortHeader::Marker::response};
  std::uint8_t hint_ = 0;
  bool may_be_short_ = false;
};

/// Places in a long output at which a frame starts, so that the output can be cut short and still
/// be read. Each is a count of bytes since the connection began.
class FrameStarts {
 public:
  /// Output shorter than this needs none, and no two are closer.
  static constexpr std::size_t spacing = std::size_t{64} << 10;

  void note(std::uint64_t start, std::uint64_t written) {
    if (!starts_.empty() && start - starts_.back() < spacing) return;
    starts_.erase(starts_.begin(), std::ranges::lower_bound(starts_, written));
    starts_.push_back(start);
  }

  /// How much of the output must stay.
  [[nodiscard]] std::size_t least_to_keep(std::uint64_t written, std::size_t unsent) const {
    const auto next = std::ranges::lower_bound(starts_, written);
    return next == starts_.end() ? unsent : std::min<std::uint64_t>(*next - written, unsent);
  }

 private:
  std::vector<std::uint64_t> starts_;
};

}  // namespace xipc
