#include "libxipc/operations/operation.hh"

#include "libxipc/engine/deadlines.hh"
#include "libxipc/observe/statistics.hh"

namespace xipc {

void Operation::complete(const Outcome& outcome) {
  if (is_finished()) return;
  Completion done = std::move(done_);
  deadline_.reset();
  if (error_counts_ && outcome.error != nullptr) error_counts_->add(outcome.error->code);
  // This may destroy the operation's last owner, so nothing after it touches a member.
  Subscription(std::move(place_)).cancel();
  done(outcome);
}

void Operation::set_deadline(EventLoop loop, Duration timeout) {
  if (timeout < NearDeadlines::horizon) {
    const auto due = std::chrono::steady_clock::now() + timeout;
    loop.reactor().near_deadlines()->note_deadline(due, timeout);
  }
  deadline_.emplace(loop).start(timeout, [weak = weak_from_this(), timeout] {
    if (const auto self = weak.lock()) self->fail(gave_up_after(timeout));
  });
}

}  // namespace xipc
