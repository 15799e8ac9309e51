#include "libxipc/operations/launcher.hh"

namespace xipc {

void Launcher::hand_over(Request request) {
  const std::scoped_lock lock(mutex_);
  if (closed_) return;
  inbox_.push_back(std::move(request));
  if (!behind_.exchange(true)) loop_.post(weak_call(*this, &Launcher::catch_up));
}

void Launcher::cancel(std::weak_ptr<Operation> operation) {
  post([operation = std::move(operation)] {
    if (const auto alive = operation.lock()) alive->fail({ErrorCode::aborted, "cancelled"});
  });
}

void Launcher::catch_up() {
  if (!is_behind()) return;
  std::vector<Request> requests;
  {
    const std::scoped_lock lock(mutex_);
    requests.swap(inbox_);
    behind_ = false;
  }
  for (Request& request : requests) {
    if (admit(*request.operation, request.options)) request.start(request.operation);
  }
}

bool Launcher::admit(Operation& operation, const CallOptions& options) {
  if (closed_ || operation.is_finished()) return false;
  if (options.timeout != Duration::zero()) operation.set_deadline(loop_, options.timeout);
  return true;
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
    operation->end_with(result);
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

}  // namespace xipc
