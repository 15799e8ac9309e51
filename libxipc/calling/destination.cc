#include "libxipc/calling/destination.hh"

#include <fmt/format.h>

#include "libxipc/calling/destinations.hh"

namespace xipc {
namespace {

std::shared_ptr<ErrorCounts> errors_made(const std::shared_ptr<SessionContext>& context) {
  return {context, &context->observers.totals.errors_made};
}

PendingCalls::Call unsent(Backlog::Call&& call) {
  return {std::move(call.done), call.operation != nullptr};
}

}  // namespace

Destination::Destination(Destinations& owner, std::string family, std::string name)
    : launcher_(owner.launcher().shared_from_this()),
      context_(owner.context()),
      owner_(owner),
      resolver_(std::make_shared<Resolver>(
          owner, std::move(family), std::move(name),
          Resolver::Events{.advance = [this] { shared_from_this()->advance(); },
                           .advance_soon = [this] { advance_soon(); },
                           .link_failed = [this] { advance_after_failures(); }})),
      routes_(resolver_->routes()),
      backlog_(routes_, [](const Route& route) { return route.direct->can_write(); }),
      room_(*context_, *this, resolver_->name()),
      room_timer_(launcher_->loop()) {
  if (resolver_->name() == "finder") {
    to_finder_.emplace(launcher_, owner.finder(), [this] { advance_soon(); });
  }
}

RoutePtr Destination::call(std::string_view method, const ArgsWriter& args, Completion&& done,
                           const CallOptions& options) {
  launcher_->catch_up();
  if (launcher_->is_closed()) return nullptr;
  return submit(method, args, {.done = in_turn(observe(method, args), std::move(done))}, options);
}

void Destination::call(std::string_view method, const ArgsWriter& args,
                       const OperationPtr& operation) {
  operation->precede_with(observe(method, args));
  operation->count_failure_in(errors_made(context_));
  submit(method, args, {.done = completing(operation), .operation = operation}, {});
}

Completion Destination::observe(std::string_view method, const ArgsWriter& args) {
  if (!context_->observers.want(method)) return {};
  OnCallEnd on_end =
      context_->observers.begin_made({CallStart::Kind::made, method, name(), family(),
                                      Args(args).view().packed(), resolver_->family()});
  if (!on_end) return {};
  return [weak = weak_from_this(), on_end = std::move(on_end)](const Outcome& outcome) mutable {
    const auto self = weak.lock();
    on_end(outcome, self ? self->family() : "");
  };
}

RoutePtr Destination::submit(std::string_view method, const ArgsWriter& args, Backlog::Call call,
                             const CallOptions& options) {
  if (const auto admitted = admit(args.size); !admitted) {
    fail_later(std::move(call), admitted.error());
    return nullptr;
  }
  if (to_finder_) {
    give_deadline(call, options);
    call_finder(method, args, std::move(call));
    return nullptr;
  }
  RoutePtr route = call.route = routes_.for_method(method);
  if (!is_clear(*route, args) || !route->direct->can_write()) {
    give_deadline(call, options);
    join_backlog(std::move(call), args);
  } else if (call.operation) {
    send(std::move(call), args);
  } else {
    send_plain(*route, args, std::move(call.done), options);
  }
  return route;
}

Result<void> Destination::admit(std::size_t bytes) {
  if (refusal_) return *refusal_;
  const Load queued = load();
  if (queued.is_below(low_mark()) || (room_.admit(bytes) && owner_.admit_above_mark(bytes))) {
    return {};
  }
  const std::string reason = fmt::format(
      "{} calls of {} bytes wait for {}, and max_waiting_calls or max_waiting_bytes allows no more",
      queued.calls, queued.bytes, name());
  context_->logger.warn("refused calls", reason);
  return Error{ErrorCode::no_room, reason};
}

/// A call that is on no connection needs a timer of its own.
void Destination::give_deadline(Backlog::Call& call, const CallOptions& options) {
  if (options.timeout == Duration::zero()) return;
  call.operation = std::make_shared<Operation>(std::move(call.done));
  call.operation->count_failure_in(errors_made(context_));
  call.operation->set_deadline(launcher_->loop(), options.timeout);
  call.done = completing(call.operation);
}

void Destination::call_finder(std::string_view method, const ArgsWriter& args, Backlog::Call call) {
  ++context_->observers.totals.other_calls_made;
  Completion count;
  if (!call.operation) {
    count = [context = context_](const Outcome& outcome) { context->observers.end_made(outcome); };
  }
  to_finder_->call(method, args, in_turn(std::move(count), std::move(call.done)), call.operation);
}

void Destination::join_backlog(Backlog::Call call, const ArgsWriter& args) {
  const OperationPtr operation = call.operation;
  const Backlog::Ticket ticket = backlog_.add(std::move(call), args);
  advance_soon();
  if (!operation) return;
  operation->hold(Subscription([weak = weak_from_this(), ticket] {
    if (const auto self = weak.lock()) {
      self->backlog_.abandon(ticket);
      self->advance_soon();
    }
  }));
}

void Destination::send(Backlog::Call call, const ArgsWriter& args) {
  Route& route = *call.route;
  route.has_shown_key = true;
  const std::uint32_t seqno =
      route.direct->call(route.prefix, args, std::move(call.done), call.operation != nullptr);
  if (!call.operation) return;
  call.operation->hold(Subscription([weak = std::weak_ptr(route.link), seqno] {
    if (const auto link = weak.lock()) link->give_up(seqno);
  }));
}

void Destination::fail_later(std::deque<Backlog::Call> calls, const Error& error) {
  for (const Backlog::Call& call : calls) {
    if (call.operation) call.operation->cancel_deadline();
  }
  context_->tasks.add_for_each(std::move(calls), [&context = *context_, error](Backlog::Call call) {
    fail_call(context, unsent(std::move(call)), error);
  });
}

void Destination::fail_later(Backlog::Call call, const Error& error) {
  if (call.operation) call.operation->cancel_deadline();
  context_->tasks.add([&context = *context_, call = unsent(std::move(call)), error]() mutable {
    fail_call(context, std::move(call), error);
  });
}

bool Destination::ask_for_room() { return !launcher_->is_closed() && room_.ask(); }

void Destination::wait_for_room(const OperationPtr& operation) {
  if (refusal_) {
    launcher_->complete_later(operation, *refusal_);
    return;
  }
  // Room may be gone by a later handler, so a success is told at once.
  operation->hold(room_.wait([launcher = launcher_, operation](const Result<void>& room) {
    if (room) {
      operation->end_with(room);
    } else {
      launcher->complete_later(operation, room);
    }
  }));
  advance_soon();
}

CallerSession* Destination::drained_session() const {
  return backlog_.empty() ? session() : nullptr;
}

void Destination::check_later() {
  room_timer_.start(Window::check_period, [this] { room_.check(); });
}

void Destination::advance_soon() {
  if (std::exchange(advance_posted_, true)) return;
  context_->tasks.add([self = shared_from_this()] {
    self->advance_posted_ = false;
    self->advance();
  });
}

/// The calls that were sent hear first, as they were made first.
void Destination::advance_after_failures() {
  ++failures_awaited_;
  context_->tasks.add([self = shared_from_this()] {
    --self->failures_awaited_;
    self->advance();
  });
}

void Destination::advance() {
  if (launcher_->is_closed() || failures_awaited_ != 0) return;
  work_off_backlog();
  if (launcher_->is_closed()) return;
  room_.offer();
  if (launcher_->is_closed()) return;
  if (Link* const link = resolver_->link(); link != nullptr && room_.has_waiters()) {
    link->request_progress();
  }
  owner_.note_progress();
}

void Destination::work_off_backlog() {
  using Type = Backlog::Action::Type;
  // Callbacks take time, and may add calls without end.
  TurnBudget budget = new_turn();
  while (!budget.is_spent()) {
    auto [type, call, args] = backlog_.next();
    if (type == Type::wait) return;
    const Route& route = *call.route;
    if (type == Type::wait_to_write) {
      route.link->request_progress();
      return;
    }
    TurnBudget::Weight weight;
    if (type == Type::resolve) {
      resolver_->resolve(call.route);
    } else if (type == Type::send && route.direct->fits(route.prefix, args)) {
      send(std::move(call), args);
      weight.value = 1;
    } else {
      const Error error =
          type == Type::fail
              ? route.failure
              : bad_args(fmt::format("{} bytes of arguments do not fit the frame limit of {}",
                                     args.size, context_->limits.max_frame_bytes));
      fail_call(*context_, unsent(std::move(call)), error);
    }
    budget.spend(weight);
  }
  advance_soon();
}

void Destination::close(const Error& reason) {
  refusal_ = reason;
  resolver_->close();
  room_timer_.cancel();
  fail_later(backlog_.take_all(), reason);
  room_.close(reason);
}

}  // namespace xipc
