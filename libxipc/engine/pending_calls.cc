#include "libxipc/engine/pending_calls.hh"

#include <algorithm>
#include <bit>

namespace xipc {
namespace {

bool has_a_slot_each(const std::vector<std::uint32_t>& seqnos, std::size_t capacity) {
  std::vector<bool> is_taken(capacity);
  for (const std::uint32_t seqno : seqnos) {
    if (is_taken[seqno & (capacity - 1)]) return false;
    is_taken[seqno & (capacity - 1)] = true;
  }
  return true;
}

}  // namespace

std::vector<std::uint32_t> PendingCalls::seqnos() const {
  std::vector<std::uint32_t> numbers;
  numbers.reserve(size_);
  for (const Slot& slot : slots_) {
    if (slot.seqno != 0) numbers.push_back(slot.seqno);
  }
  const auto age = [this](std::uint32_t seqno) { return last_seqno_ - seqno; };
  std::ranges::sort(numbers, std::greater{}, age);
  return numbers;
}

void PendingCalls::shrink() {
  const std::vector<std::uint32_t> numbers = seqnos();
  std::size_t capacity = std::bit_ceil(4 * (size_ + 1));
  while (capacity < capacity_ && !has_a_slot_each(numbers, capacity)) capacity *= 2;
  if (capacity < capacity_) move_to(capacity);
}

void PendingCalls::clear() {
  // A completion's destructor may come back here, so the table must be empty by then.
  const std::vector<Slot> dropped = std::exchange(slots_, {});
  capacity_ = size_ = given_up_ = wanted_bytes_ = 0;
}

void PendingCalls::grow() { move_to(std::max<std::size_t>(4, 2 * capacity_)); }

void PendingCalls::move_to(std::size_t capacity) {
  capacity_ = capacity;
  for (Slot& slot : std::exchange(slots_, std::vector<Slot>(capacity_))) {
    if (slot.seqno != 0) slot_of(slot.seqno) = std::move(slot);
  }
}

}  // namespace xipc
