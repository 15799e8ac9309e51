#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "libxipc/wire/compact_frame.hh"
#include "libxipc/wire/frame.hh"

namespace xipc {

inline std::size_t full_reply_size(const ArgsWriter& values) {
  return FrameHeader::size + args_header_size + values.size;
}

/// Writes a successful reply in the shortest frame that the caller takes. `extend(size)` gives
/// room.
template <typename Extend>
[[gnu::always_inline]] inline void write_reply(Extend extend, std::uint32_t seqno,
                                               const ArgsWriter& values, bool may_be_compact) {
  if (may_be_compact && CompactHeader::fits(values)) {
    CompactHeader::store_frame(extend(CompactHeader::size + values.size),
                               CompactHeader::Marker::response, seqno, values);
    return;
  }
  const FrameHeader header{
      .type = FrameType::response,
      .seqno = seqno,
      .payload_size = static_cast<std::uint32_t>(args_header_size + values.size)};
  values.write_to(store_args_header(header.store(extend(header.frame_size())), values.count));
}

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
