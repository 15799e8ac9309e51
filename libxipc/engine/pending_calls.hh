#pragma once

#include <cstdint>
#include <vector>

#include "libxipc/wire/completion.hh"

namespace xipc {

/// The completions of calls in flight. A sequence number is an index into a ring that is never more
/// than half full, and numbers whose slot is taken by a slow call are skipped. Zero is never used.
class PendingCalls {
 public:
  explicit PendingCalls(std::uint32_t last_seqno = 0) : last_seqno_(last_seqno) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }

  /// A number that no pending call has, for a frame that needs no completion.
  std::uint32_t next_seqno() {
    do {
      ++last_seqno_;
    } while (last_seqno_ == 0 || (size_ != 0 && slot_of(last_seqno_).done));
    return last_seqno_;
  }

  [[gnu::always_inline]] std::uint32_t add(Completion&& done, bool is_observed = false) {
    if (2 * size_ >= capacity_) [[unlikely]] {
      grow();
    }
    const std::uint32_t seqno = next_seqno();
    Slot& slot = slot_of(seqno);
    ++size_;
    slot.seqno = seqno;
    slot.is_observed = is_observed;
    slot.done = std::move(done);
    return seqno;
  }

  [[nodiscard]] bool contains(std::uint32_t seqno) const {
    if (size_ == 0) return false;
    const Slot& slot = slots_[seqno & (capacity_ - 1)];
    return slot.seqno == seqno && slot.done;
  }

  /// Null if no call has that number.
  Completion* find(std::uint32_t seqno) { return contains(seqno) ? &slot_of(seqno).done : nullptr; }

  /// Whether that call's completion tells the observers of its end by itself. Requires contains().
  bool& is_observed(std::uint32_t seqno) { return slot_of(seqno).is_observed; }

  /// Empty if no call has that number.
  [[gnu::always_inline]] Completion take(std::uint32_t seqno) {
    Completion* const done = find(seqno);
    if (done == nullptr) return {};
    --size_;
    return std::move(*done);
  }

  /// The numbers of all pending calls, oldest first.
  [[nodiscard]] std::vector<std::uint32_t> seqnos() const;

  /// Drops the completions without running them, and gives the memory back.
  void clear();

 private:
  struct Slot {
    Completion done;
    std::uint32_t seqno = 0;
    bool is_observed = false;
  };

  Slot& slot_of(std::uint32_t seqno) { return slots_[seqno & (capacity_ - 1)]; }
  void grow();

  std::vector<Slot> slots_;
  /// The size of `slots_`, kept to spare each call a division.
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  std::uint32_t last_seqno_;
};

}  // namespace xipc
