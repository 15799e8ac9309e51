// A destination's calls: admission, the backlog and waiting for room.

#include "libxipc/router/destination.hh"

#include <fmt/core.h>

#include "libxipc/router/destinations.hh"
#include "libxipc/router/trace.hh"

namespace xipc {
namespace {

Completion completing(const OperationPtr& operation) {
  return [operation](const Outcome& outcome) { operation->complete(outcome); };
}

}  // namespace

Destination::Destination(Destinations& owner, std::string family, std::string name)
    : launcher_(owner.launcher().shared_from_this()),
      owner_(owner),
      family_(std::move(family)),
      name_(std::move(name)) {}

std::shared_ptr<Route> Destination::call(std::string_view method, const ArgsWriter& args,
                                         Completion done, const CallOptions& options) {
  launcher_->catch_up();
  if (launcher_->is_closed()) return nullptr;
  if (!has_room()) {
    launcher_->fail_later(std::move(done),
                          {ErrorCode::no_room,
                           fmt::format("too many calls wait for {}: use wait_for_room()", name_)});
    return nullptr;
  }
  if (options.timeout == Duration::zero()) return submit(method, args, std::move(done), nullptr);
  const auto operation = std::make_shared<Operation>(std::move(done));
  operation->set_deadline(launcher_->loop(), options.timeout);
  return submit(method, args, completing(operation), operation);
}

void Destination::call(std::string_view method, const ArgsWriter& args,
                       const OperationPtr& operation) {
  submit(method, args, completing(operation), operation);
}

std::shared_ptr<Route> Destination::submit(std::string_view method, const ArgsWriter& args,
                                           Completion done, const OperationPtr& operation) {
  if (owner_.options().trace_calls) {
    done = traced(owner_.context().logger, {name_, std::string(method), Args(args), family_},
                  std::move(done));
  }
  if (refusal_) {
    launcher_->fail_later(std::move(done), *refusal_);
    return nullptr;
  }
  if (name_ == "finder") {
    call_finder(method, args, std::move(done));
    return nullptr;
  }
  auto route = route_for(method);
  if (!try_direct(*route, args, done)) {
    backlog_.push_back({route, Args(args), std::move(done), operation});
    ++waiting_calls_;
    waiting_bytes_ += args.size;
    advance_soon();
  }
  return route;
}

void Destination::call_finder(std::string_view method, const ArgsWriter& args, Completion done) {
  if (!is_method_name(method)) {
    launcher_->fail_later(std::move(done),
                          bad_args(excerpt(method) + " cannot be the name of a method"));
    return;
  }
  ++waiting_calls_;
  waiting_bytes_ += args.size;
  owner_.finder().call(method, Args(args),
                       [self = shared_from_this(), size = args.size,
                        done = std::move(done)](const Outcome& outcome) mutable {
                         --self->waiting_calls_;
                         self->waiting_bytes_ -= size;
                         self->advance_soon();
                         done(outcome);
                       });
}

bool Destination::has_room() const {
  if (launcher_->is_closed()) return false;
  const CallerSession* session = last_link_ ? last_link_->session() : nullptr;
  const Limits& limits = owner_.options().limits;
  return waiting_calls_ + (session != nullptr ? session->pending_calls() : 0) <
             limits.max_queued_calls &&
         waiting_bytes_ + (session != nullptr ? session->unsent_bytes() : 0) <
             limits.max_queued_bytes;
}

void Destination::wait_for_room(const OperationPtr& operation) {
  if (refusal_) {
    launcher_->complete_later(operation, *refusal_);
    return;
  }
  room_waiters_.add(operation);
  advance_soon();
}

std::string Destination::family() const {
  const CallerSession* session = last_link_ ? last_link_->session() : nullptr;
  return session != nullptr ? session->peer().family : "";
}

void Destination::advance_soon() {
  if (std::exchange(advance_posted_, true)) return;
  launcher_->post([self = shared_from_this()] {
    self->advance_posted_ = false;
    self->advance();
  });
}

void Destination::advance() {
  // Callbacks may add calls and waiters without end, so only those here now get a turn.
  for (std::size_t left = backlog_.size(); left > 0 && !backlog_.empty(); --left) {
    if (!release_front()) break;
  }
  Waiters waiting = std::exchange(room_waiters_, {});
  while (!waiting.empty() && has_room()) {
    const auto notify = [waiter = waiting.take_first()] { waiter->complete({}); };
    owner_.context().run_callback(notify);
  }
  if (launcher_->is_closed()) return;
  room_waiters_.put_first(std::move(waiting));
  if (!room_waiters_.empty() && last_link_) last_link_->request_progress();
}

/// Sends or fails the first call in the backlog. False if it must go on waiting.
bool Destination::release_front() {
  WaitingCall& front = backlog_.front();
  const bool is_wanted = !front.operation || !front.operation->is_finished();
  if (is_wanted && front.route->state == Route::State::stale) {
    front.route = route_for(front.route->method);
  }
  const Route& waited_for = *front.route;
  if (is_wanted && waited_for.state != Route::State::failed) {
    if (waited_for.state != Route::State::ready) return false;
    if (!waited_for.link->session()->has_room()) {
      waited_for.link->request_progress();
      return false;
    }
  }

  WaitingCall call = std::move(front);
  backlog_.pop_front();
  const ArgsWriter args = ArgsWriter::of(call.args);
  --waiting_calls_;
  waiting_bytes_ -= args.size;
  if (!is_wanted) return true;

  const Route& route = *call.route;
  if (route.state == Route::State::failed) {
    owner_.context().run_callback(call.done, Outcome{.error = &route.failure});
  } else if (CallerSession& session = *route.link->session(); session.fits(route.prefix, args)) {
    session.call(route.prefix, args, std::move(call.done));
  } else {
    const Error error =
        bad_args(fmt::format("{} bytes of arguments do not fit the frame limit of {}", args.size,
                             owner_.options().limits.max_frame_bytes));
    owner_.context().run_callback(call.done, Outcome{.error = &error});
  }
  return true;
}

void Destination::close(const std::optional<Error>& reason) {
  refusal_ = reason;
  forget();
  for (WaitingCall& call : std::exchange(backlog_, {})) {
    --waiting_calls_;
    waiting_bytes_ -= call.args.view().bytes().size();
    if (reason) launcher_->fail_later(std::move(call.done), *reason);
  }
  if (reason) room_waiters_.complete_all(*launcher_, *reason);
  room_waiters_.clear();
}

}  // namespace xipc
