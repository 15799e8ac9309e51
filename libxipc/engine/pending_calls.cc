#include "libxipc/engine/pending_calls.hh"

#include <algorithm>

namespace xipc {

std::vector<std::uint32_t> PendingCalls::seqnos() const {
  std::vector<std::uint32_t> numbers;
  for (const Slot& slot : slots_) {
    if (slot.done) numbers.push_back(slot.seqno);
  }
  const auto age = [this](std::uint32_t seqno) { return last_seqno_ - seqno; };
  std::ranges::sort(numbers, std::greater{}, age);
  return numbers;
}

void PendingCalls::clear() {
  // A completion's destructor may come back here, so the table must be empty by then.
  const std::vector<Slot> dropped = std::exchange(slots_, {});
  capacity_ = size_ = 0;
}

void PendingCalls::grow() {
  capacity_ = std::max<std::size_t>(4, 2 * capacity_);
  for (Slot& slot : std::exchange(slots_, std::vector<Slot>(capacity_))) {
    if (slot.done) slot_of(slot.seqno) = std::move(slot);
  }
}

}  // namespace xipc
