// A destination's calls: admitting them, and sending them on.

#include "libxipc/calling/destination.hh"

#include <fmt/format.h>

#include "libxipc/calling/destinations.hh"

namespace xipc {

Destination::Destination(Destinations& owner, std::string family, std::string name)
    : backlog_(routes_, [](const Route& route) { return route.link->session()->has_room(); }),
      launcher_(owner.launcher().shared_from_this()),
      context_(owner.context()),
      owner_(owner),
      family_(std::move(family)),
      name_(std::move(name)) {}

RoutePtr Destination::call(std::string_view method, const ArgsWriter& args, Completion done,
                           const CallOptions& options) {
  launcher_->catch_up();
  if (launcher_->is_closed()) return nullptr;
  done = in_turn(observe(method, args), std::move(done));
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
  operation->precede_with(observe(method, args));
  const Limits& limits = context_->limits;
  if (waiting_calls() < limits.max_waiting_calls && waiting_bytes() < limits.max_waiting_bytes) {
    submit(method, args, completing(operation), operation);
    return;
  }
  launcher_->complete_later(
      operation,
      Error{ErrorCode::no_room,
            fmt::format("{} calls of {} bytes wait for {}, which is the limit of max_waiting_calls "
                        "or max_waiting_bytes",
                        waiting_calls(), waiting_bytes(), name_)});
}

Completion Destination::observe(std::string_view method, const ArgsWriter& args) {
  Completion count = [context = context_](const Outcome& outcome) {
    context->observers.end_made(outcome);
  };
  if (!context_->observers.want(method)) return count;
  OnCallEnd on_end = context_->observers.begin_made(
      {CallStart::Kind::made, method, name_, family(), Args(args).view().packed(), family_});
  if (!on_end) return count;
  Completion show = [weak = weak_from_this(),
                     on_end = std::move(on_end)](const Outcome& outcome) mutable {
    const auto self = weak.lock();
    on_end(outcome, self ? self->family() : "");
  };
  return in_turn(std::move(count), std::move(show));
}

RoutePtr Destination::submit(std::string_view method, const ArgsWriter& args, Completion done,
                             const OperationPtr& operation) {
  if (refusal_) {
    launcher_->fail_later(std::move(done), *refusal_);
    return nullptr;
  }
  if (name_ == "finder") {
    call_finder(method, args, std::move(done), operation);
    return nullptr;
  }
  RoutePtr route = routes_.for_method(method);
  if (is_clear(*route, args)) {
    send(*route, args, std::move(done), operation);
    return route;
  }
  const Backlog::Ticket ticket = backlog_.add({route, Args(args), std::move(done), operation});
  if (operation) {
    operation->hold(Subscription([weak = weak_from_this(), ticket] {
      if (const auto self = weak.lock()) {
        self->backlog_.abandon(ticket);
        self->advance_soon();
      }
    }));
  }
  advance_soon();
  return route;
}

void Destination::send(Route& route, const ArgsWriter& args, Completion done,
                       const OperationPtr& operation) {
  route.has_shown_key = true;
  const std::uint32_t seqno =
      route.link->session()->call(route.prefix, args, std::move(done), true);
  if (!operation) return;
  operation->hold(Subscription([weak = std::weak_ptr(route.link), seqno] {
    if (const auto link = weak.lock()) link->give_up(seqno);
  }));
}

void Destination::call_finder(std::string_view method, const ArgsWriter& args, Completion done,
                              const OperationPtr& operation) {
  if (!is_method_name(method)) {
    launcher_->fail_later(std::move(done),
                          bad_args(excerpt(method) + " cannot be the name of a method"));
    return;
  }
  ++finder_calls_;
  finder_bytes_ += args.size;
  ++context_->observers.totals.other_calls_made;
  // Ended by the reply or by the operation, whichever comes first.
  const auto counted =
      std::make_shared<Subscription>([self = shared_from_this(), size = args.size] {
        --self->finder_calls_;
        self->finder_bytes_ -= size;
        self->advance_soon();
      });
  FinderLink& finder = owner_.finder();
  const auto number = finder.call(
      method, Args(args), [counted, done = std::move(done)](const Outcome& outcome) mutable {
        counted->cancel();
        done(outcome);
      });
  if (!operation) return;
  operation->hold(Subscription([counted, launcher = launcher_, &finder, number] {
    counted->cancel();
    if (!launcher->is_closed()) finder.withdraw(number);
  }));
}

void Destination::wait_for_room(const OperationPtr& operation) {
  if (refusal_) {
    launcher_->complete_later(operation, *refusal_);
    return;
  }
  // Room may be gone by a later handler, so a success is told at once.
  operation->hold(room_waits_.add([launcher = launcher_, operation](const Result<void>& room) {
    if (room) {
      operation->end_with(room);
    } else {
      launcher->complete_later(operation, room);
    }
  }));
  advance_soon();
}

void Destination::advance_soon() {
  if (std::exchange(advance_posted_, true)) return;
  launcher_->post([self = shared_from_this()] {
    self->advance_posted_ = false;
    self->advance();
  });
}

void Destination::advance() {
  if (launcher_->is_closed()) return;
  work_off_backlog();
  if (routes_.empty()) last_link_.reset();
  room_waits_.notify_while([this] { return has_room(); }, *context_, {});
  if (launcher_->is_closed()) return;
  if (!room_waits_.empty() && last_link_) last_link_->request_progress();
  owner_.note_progress();
}

void Destination::work_off_backlog() {
  using Type = Backlog::Action::Type;
  // Callbacks take time, and may add calls without end.
  constexpr int most_failures = 64;
  for (int failures = 0; failures < most_failures;) {
    Backlog::Action action = backlog_.next();
    if (action.type == Type::wait) return;
    if (action.type == Type::wait_for_room) {
      action.call.route->link->request_progress();
      return;
    }
    if (action.type == Type::resolve) {
      resolve(action.call.route);
    } else if (!try_to_send(action.call)) {
      ++failures;
    }
  }
  advance_soon();
}

bool Destination::try_to_send(Backlog::Call& call) {
  Route& route = *call.route;
  const ArgsWriter args = ArgsWriter::of(call.args);
  if (route.state == Route::State::ready && route.link->session()->fits(route.prefix, args)) {
    send(route, args, std::move(call.done), call.operation);
    return true;
  }
  const Error error =
      route.state == Route::State::failed
          ? route.failure
          : bad_args(fmt::format("{} bytes of arguments do not fit the frame limit of {}",
                                 args.size, context_->limits.max_frame_bytes));
  context_->run_callback(call.done, Outcome{.error = &error});
  return false;
}

bool Destination::shed_excess() {
  if (has_room() || (backlog_.empty() && room_waits_.empty())) return false;
  const Error full{ErrorCode::no_room, name_ + " is full, and waits for this process"};
  if (backlog_.empty()) room_waits_.notify(*context_, full);
  fail_backlog(full);
  return true;
}

void Destination::fail_backlog(const Error& reason) {
  for (Backlog::Call& call : backlog_.take_all())
    launcher_->fail_later(std::move(call.done), reason);
  advance_soon();
}

void Destination::close(const Error& reason) {
  refusal_ = reason;
  routes_.clear();
  last_link_.reset();
  fail_backlog(reason);
  room_waits_.notify(*context_, reason);
  room_waits_.clear();
}

}  // namespace xipc
