#include "libxipc/operations/launcher.hh"

#include "libxipc/base/task_queue.hh"

namespace xipc {

void Launcher::hand_over(UniqueFunction<void()> start) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  inbox_.push_back(std::move(start));
  if (!behind_.exchange(true)) loop_.post(weak_call(*this, &Launcher::catch_up));
}

void Launcher::cancel(std::weak_ptr<Operation> operation) {
  if (closed_) return;
  loop_.post([self = shared_from_this(), operation = std::move(operation)] {
    const auto alive = operation.lock();
    if (alive && !self->closed_) alive->fail({ErrorCode::aborted, "cancelled"});
  });
}

void Launcher::catch_up() {
  // What is started below comes back here, and later arrivals must not pass it.
  if (!is_behind() || std::exchange(is_catching_up_, true)) return;
  const Subscription afterwards([this] { is_catching_up_ = false; });
  Inbox starts;
  {
    const std::scoped_lock lock(mutex_);
    starts.swap(inbox_);
    behind_ = false;
  }
  for (; !starts.empty(); starts.pop_front()) starts.front()();
}

bool Launcher::admit(Operation& operation, const CallOptions& options) {
  if (closed_ || operation.is_finished()) return false;
  if (options.timeout != Duration::zero()) operation.set_deadline(loop_, options.timeout);
  return true;
}

void Launcher::post(UniqueFunction<void()> task) { tasks_->add(std::move(task)); }

void Launcher::complete_later(OperationPtr operation, Result<void> result) {
  // Its timer could otherwise fire first, even after the router has gone.
  operation->cancel_deadline();
  tasks_->add([operation = std::move(operation), result = std::move(result)] {
    operation->end_with(result);
  });
}

void Launcher::fail_later(Completion done, Error error) {
  tasks_->add(
      [done = std::move(done), error = std::move(error)]() mutable { done({.error = &error}); });
}

void Launcher::close() {
  Inbox dropped;
  {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    dropped.swap(inbox_);
  }
  tasks_->close();
}

}  // namespace xipc
