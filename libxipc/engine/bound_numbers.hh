#pragma once

#include <optional>
#include <vector>

#include "libxipc/wire/short_frame.hh"

namespace xipc {

/// What a peer's numbers stand for. A `Meaning` has its `labels`, and whatever else its end needs.
template <typename Meaning>
class BoundNumbers {
 public:
  /// Takes the whole frame at `in`. Null if that is no valid binding. `room` is for BoundLabels.
  Meaning* bind(const FrameHeader& header, const std::uint8_t* in, Buffer& room) {
    if (header.flags == 0 || header.frame_size() > FrameHeader::size + largest_binding)
      return nullptr;
    auto labels =
        BoundLabels::of({in + FrameHeader::size + header.note_size, header.payload_size}, room);
    if (!labels) return nullptr;
    count_ = std::max(count_, header.flags);
    meanings_.resize(count_);
    return &meanings_[header.flags - 1].emplace(Meaning{.labels = std::move(*labels)});
  }

  /// Null if the number has not been bound.
  Meaning* find(std::uint8_t number) {
    const std::size_t index = number - 1U;
    return index < count_ && meanings_[index] ? &*meanings_[index] : nullptr;
  }

  template <typename Visit>
  void for_each(Visit visit) {
    for (auto& meaning : meanings_) {
      if (meaning) visit(*meaning);
    }
  }

 private:
  std::vector<std::optional<Meaning>> meanings_;
  /// The size of `meanings_`, kept to spare each call a division.
  std::uint8_t count_ = 0;
};

}  // namespace xipc
