#include "libxipc/router/operation.hh"

#include <fmt/core.h>

namespace xipc {

void Operation::complete(const Outcome& outcome) {
  if (is_finished()) return;
  Completion done = std::move(done_);
  deadline_.reset();
  // This may destroy the operation's last owner, so nothing after it touches a member.
  Subscription(std::move(held_)).cancel();
  done(outcome);
}

void Operation::set_deadline(EventLoop loop, Duration timeout) {
  deadline_.emplace(loop).start(timeout, [weak = weak_from_this(), timeout] {
    if (const auto self = weak.lock()) {
      const std::chrono::duration<double, std::milli> waited = timeout;
      self->fail({ErrorCode::timed_out, fmt::format("gave up after {:g} ms", waited.count())});
    }
  });
}

void Launcher::launch(OperationPtr operation, Starter start, const CallOptions& options) {
  if (loop_.is_running_in_this_thread()) {
    launch_here(operation, start, options);
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  inbox_.push_back({std::move(operation), std::move(start), options});
  if (!behind_.exchange(true)) loop_.post(weak_call(*this, &Launcher::catch_up));
}

void Launcher::cancel(std::weak_ptr<Operation> operation) {
  post([operation = std::move(operation)] {
    if (const auto alive = operation.lock()) alive->fail({ErrorCode::aborted, "cancelled"});
  });
}

void Launcher::launch_here(const OperationPtr& operation, Starter& start,
                           const CallOptions& options) {
  catch_up();
  begin(operation, start, options);
}

void Launcher::catch_up() {
  if (!is_behind()) return;
  std::vector<Request> requests;
  {
    const std::scoped_lock lock(mutex_);
    requests.swap(inbox_);
    behind_ = false;
  }
  for (Request& request : requests) begin(request.operation, request.start, request.options);
}

void Launcher::begin(const OperationPtr& operation, Starter& start, const CallOptions& options) {
  if (closed_ || operation->is_finished()) return;
  if (options.timeout != Duration::zero()) operation->set_deadline(loop_, options.timeout);
  start(operation);
}

void Launcher::post(UniqueFunction<void()> task) {
  if (closed_) return;
  loop_.post([self = shared_from_this(), task = std::move(task)]() mutable {
    if (!self->closed_) task();
  });
}

void Launcher::complete_later(OperationPtr operation, Result<void> result) {
  // Its timer could otherwise fire first, even after the router has gone.
  operation->cancel_deadline();
  post([operation = std::move(operation), result = std::move(result)] {
    operation->complete({.error = result ? nullptr : &result.error()});
  });
}

void Launcher::fail_later(Completion done, Error error) {
  complete_later(std::make_shared<Operation>(std::move(done)), std::move(error));
}

void Launcher::close() {
  std::vector<Request> dropped;
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  dropped.swap(inbox_);
}

void Waiters::add(OperationPtr operation) {
  // Those that timed out or were cancelled must not pile up.
  if (waiting_.size() > 2 * size_after_pruning_) {
    std::erase_if(waiting_, [](const OperationPtr& waiter) { return waiter->is_finished(); });
    size_after_pruning_ = waiting_.size();
  }
  waiting_.push_back(std::move(operation));
}

void Waiters::complete_all(Launcher& launcher, const Result<void>& result) {
  for (OperationPtr& waiter : std::exchange(waiting_, {})) {
    launcher.complete_later(std::move(waiter), result);
  }
}

OperationPtr Waiters::take_first() {
  if (waiting_.empty()) return nullptr;
  OperationPtr first = std::move(waiting_.front());
  waiting_.pop_front();
  return first;
}

}  // namespace xipc
