#include "libxipc/io/pump.hh"

#include <algorithm>

namespace xipc {

Pump::Pump(EventLoop loop, Ticker& ticker, std::shared_ptr<Session> session, Duration spin_limit,
           UniqueFunction<void()> finished)
    : loop_(loop),
      place_(loop.reactor().write_gate(), [this] { wake_to_write(); }),
      ticker_(ticker),
      session_(std::move(session)),
      policy_(spin_limit),
      retry_timer_(loop),
      alarm_(loop),
      finished_(std::move(finished)) {}

void Pump::start() {
  session_->set_driver([this] { place_.gate().is_shut() ? place_.wait(*this) : wake_to_write(); });
  session_->set_alarm_clock([this](Session::Time due) {
    const Duration time_left = due - Ticker::Clock::now();
    loop_.reactor().near_deadlines()->note_deadline(due, time_left);
    alarm_.start(time_left, [this] { wake(); });
  });
  session_->channel().set_waker([loop = loop_, wake = weak_call(*this, &Pump::wake)] {
    if (loop.is_running_in_this_thread()) {
      wake();
    } else {
      loop.post(wake);
    }
  });
  wake();
}

void Pump::stop() {
  finished_ = {};
  retry_timer_.cancel();
  alarm_.cancel();
  watches_.clear();
  fork_guards_.clear();
  session_->abandon();
}

void Pump::wake() {
  needs_whole_turn_ = true;
  wake_to_write();
}

void Pump::wake_to_write() {
  if (!std::exchange(awake_, true)) loop_.wake(shared_from_this());
}

bool Pump::hold_output_if_shut() {
  const bool is_held = place_.must_hold_turn();
  session_->hold_output(is_held);
  return is_held;
}

Pollable::Turn Pump::write_out(std::chrono::steady_clock::time_point now) {
  if (!session_->is_open() || session_->unsent_bytes() == 0) return Turn::idled;
  const bool is_held = hold_output_if_shut();
  const bool moved = session_->write_out();
  if (needs_whole_turn_ || !session_->is_open()) return Turn::worked;
  return plan_next_turn(now, moved, is_held);
}

Pollable::Turn Pump::take_turn(std::chrono::steady_clock::time_point now) {
  const bool is_held = hold_output_if_shut();
  needs_whole_turn_ = false;
  session_->context().observers.stopwatch.begin_turn(now);
  const bool moved = !session_->is_closed() && session_->service(TurnBudget(now));
  if (session_->is_closed()) [[unlikely]] {
    // It stays marked as awake, so nothing puts it on the poller again.
    auto finished = std::move(finished_);
    stop();
    if (finished) finished();
    return Turn::slept;
  }
  return plan_next_turn(now, moved, is_held);
}

void Pump::end_turn(std::chrono::steady_clock::time_point now) {
  SessionContext& context = session_->context();
  context.observers.stopwatch.end_turn(now, context.limits.slow_handler_time, context.logger);
}

inline Pollable::Turn Pump::plan_next_turn(std::chrono::steady_clock::time_point now, bool moved,
                                           bool is_held) {
  // A long batch may keep the session from sleeping, and its keepalives need the ticks.
  if (ticker_.is_skipping() && session_->rest_time() == Duration::zero()) ticker_.resume();
  // Whoever holds writes back has other work to do, which polling would only delay.
  const bool may_poll = !place_.gate().is_holding();
  if (is_held && place_.gate().is_shut() && session_->unsent_bytes() != 0) place_.wait(*this);
  if (moved) {
    if (++busy_turns_ == busy_turns_to_disarm)
      std::ranges::for_each(watches_, &DescriptorWatch::disarm);
    policy_.note_transfer(now);
    session_->set_polling(may_poll && policy_.is_earned());
    if (may_poll && policy_.is_earned()) return Turn::worked;
  }
  if (session_->has_work()) return Turn::worked;
  if (may_poll && policy_.keep_polling(now)) return moved ? Turn::worked : Turn::idled;
  // There is no last read to see that nothing is left. If something is, the sleep ends at once.
  return try_to_sleep() ? Turn::slept : Turn::worked;
}

bool Pump::try_to_sleep() {
  constexpr Duration longest_retry_delay = std::chrono::milliseconds(32);
  const SleepPlan plan = session_->prepare_to_sleep();
  if (plan.ready) return false;
  try {
    for (const SleepPlan::Wait& wait : std::span(plan.waits).first(plan.count)) {
      watch_for(wait.descriptor).arm(wait.for_writing);
    }
  } catch (const std::runtime_error& error) {
    session_->close(transport_failed(std::string("cannot wait on the channel: ") + error.what()));
    return false;
  }
  if (plan.retry_soon) {
    retry_timer_.start(retry_delay_, [this] { wake(); });
    retry_delay_ = std::min(2 * retry_delay_, longest_retry_delay);
  }
  awake_ = false;
  busy_turns_ = 0;
  return true;
}

DescriptorWatch& Pump::watch_for(int descriptor) {
  const auto found = std::ranges::find(watches_, descriptor, &DescriptorWatch::descriptor);
  if (found != watches_.end()) return *found;
  fork_guards_.emplace_front(descriptor);
  return watches_.emplace_front(loop_, descriptor, [this] {
    session_->channel().woken();
    wake();
  });
}

}  // namespace xipc
