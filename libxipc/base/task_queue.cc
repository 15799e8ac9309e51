#include "libxipc/base/task_queue.hh"

namespace xipc {

void TaskQueue::add_step(Step step) {
  if (is_closed_) return;
  steps_.push_back(std::move(step));
  request_turn();
}

bool TaskQueue::run(TurnBudget budget) {
  is_turn_due_ = false;
  const std::size_t due = steps_.size();
  for (std::size_t done = 0; done < due && !steps_.empty() && !budget.is_spent();) {
    Step step = std::move(steps_.front());
    steps_.pop_front();
    // Asked for now, since the step may throw.
    if (!steps_.empty()) request_turn();
    if (step() && !is_closed_) {
      steps_.push_front(std::move(step));
      request_turn();
    } else {
      ++done;
    }
    TurnBudget::Weight full;
    budget.spend(full);
  }
  return due != 0;
}

void TaskQueue::close() {
  is_closed_ = true;
  // A task's destructor may come back here.
  std::exchange(steps_, {}).clear();
}

void TaskQueue::request_turn() {
  if (!std::exchange(is_turn_due_, true) && request_turn_) request_turn_();
}

}  // namespace xipc
