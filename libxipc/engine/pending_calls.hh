#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "libxipc/base/load.hh"
#include "libxipc/wire/completion.hh"

namespace xipc {

/// The calls that a target has yet to answer. A sequence number is an index into a ring that is
/// never more than half full, and numbers whose slot is taken by a slow call are skipped. Zero is
/// never used.
class PendingCalls {
 public:
  struct Call {
    /// Empty once the call is given up.
    Completion done{};
    /// Whether `done` counts a failure by itself.
    bool counts_itself = false;
  };

  explicit PendingCalls(std::uint32_t last_seqno = 0) : last_seqno_(last_seqno) {}

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  /// Those that have not been given up.
  [[nodiscard]] Load wanted() const { return {size_ - given_up_, wanted_bytes_}; }

  /// A number that no pending call has, for a frame that needs no completion.
  std::uint32_t next_seqno() {
    do {
      ++last_seqno_;
    } while (last_seqno_ == 0 || (size_ != 0 && slot_of(last_seqno_).seqno != 0));
    return last_seqno_;
  }

  /// `done` must not be empty.
  [[gnu::always_inline]] std::uint32_t add(Completion&& done, std::size_t bytes = 0,
                                           bool counts_itself = false) {
    if (2 * size_ >= capacity_) [[unlikely]] {
      grow();
    }
    const std::uint32_t seqno = next_seqno();
    Slot& slot = slot_of(seqno);
    ++size_;
    wanted_bytes_ += bytes;
    slot.seqno = seqno;
    slot.bytes = static_cast<std::uint32_t>(bytes);
    slot.counts_itself = counts_itself;
    // A free slot has no completion to destroy.
    std::construct_at(&slot.done, std::move(done));
    return seqno;
  }

  [[nodiscard]] bool contains(std::uint32_t seqno) const {
    return size_ != 0 && seqno != 0 && slots_[seqno & (capacity_ - 1)].seqno == seqno;
  }
  [[nodiscard]] bool is_wanted(std::uint32_t seqno) const {
    return contains(seqno) && slots_[seqno & (capacity_ - 1)].done;
  }

  /// Takes the call's completion, and keeps its number in use. Requires is_wanted().
  Call give_up(std::uint32_t seqno) {
    Slot& slot = slot_of(seqno);
    ++given_up_;
    wanted_bytes_ -= std::exchange(slot.bytes, 0);
    return {std::move(slot.done), slot.counts_itself};
  }

  /// Requires contains().
  [[gnu::always_inline]] Call take(std::uint32_t seqno) {
    Slot& slot = slot_of(seqno);
    --size_;
    wanted_bytes_ -= slot.bytes;
    slot.seqno = 0;
    if (!slot.done) [[unlikely]] {
      --given_up_;
    }
    return {std::move(slot.done), slot.counts_itself};
  }

  /// The numbers of all pending calls, oldest first.
  [[nodiscard]] std::vector<std::uint32_t> seqnos() const;

  /// Frees what a burst left, as far as the calls that remain allow.
  void shrink();

  /// Drops the completions without running them, and gives the memory back.
  void clear();

 private:
  struct Slot {
    Completion done;
    /// Zero while the slot is free.
    std::uint32_t seqno = 0;
    std::uint32_t bytes = 0;
    bool counts_itself = false;
  };

  Slot& slot_of(std::uint32_t seqno) { return slots_[seqno & (capacity_ - 1)]; }
  void grow();
  void move_to(std::size_t capacity);

  std::vector<Slot> slots_;
  /// The size of `slots_`, kept to spare each call a division.
  std::size_t capacity_ = 0;
  std::size_t size_ = 0;
  std::size_t given_up_ = 0;
  std::size_t wanted_bytes_ = 0;
  std::uint32_t last_seqno_;
};

}  // namespace xipc
