#include "libxipc/observe/stopwatch.hh"

#include <fmt/format.h>

namespace xipc {

unsigned Stopwatch::begin_call(MethodStatistics& method) {
  if (running_ != nullptr && running_ != &method) end_stretch(now());
  running_ = &method;
  if (stretch_start_ >= period_end_) {
    period_end_ = stretch_start_ + period;
    budget_ = calls_per_period;
  }
  const bool is_slow = method.weight.value == TurnBudget::full_weight;
  if (budget_ != 0 || is_slow || stretch_start_ - method.last_timed >= longest_gap) {
    if (budget_ != 0) --budget_;
    method.last_timed = stretch_start_;
    return 1;
  }
  if (--countdown_ != 0) return 0;
  countdown_ = stride;
  return stride;
}

/// The calls until the next that is timed are `countdown_`, plus the running method's untimed ones.
void Stopwatch::leave_calls_untimed() {
  running_->untimed_calls = std::exchange(countdown_, 1) - 1;
}

void Stopwatch::end_stretch(Time now) {
  if (running_ != nullptr) countdown_ += std::exchange(running_->untimed_calls, 0);
  const Duration stretch = now - std::exchange(stretch_start_, now);
  if (stretch < longest_stretch_) return;
  longest_stretch_ = stretch;
  slowest_ = running_;
}

void Stopwatch::end_turn(Time now, Duration slow_time, Logger& logger) {
  end_stretch(now);
  if (slowest_ != nullptr && has_expired(longest_stretch_, slow_time)) [[unlikely]] {
    const std::chrono::duration<double, std::milli> held = longest_stretch_;
    logger.warn("slow handlers", fmt::format("the handler of {} held the event loop for {:.0f} ms",
                                             slowest_->name, held.count()));
  }
  slowest_ = running_ = nullptr;
  longest_stretch_ = {};
  forget_old_turns(now);
  longest_turn_ = std::max<Duration>(longest_turn_, now - turn_start_);
}

Duration Stopwatch::longest_turn() {
  forget_old_turns(now());
  return std::max(longest_turn_, longest_earlier_turn_);
}

void Stopwatch::forget_old_turns(Time now) {
  if (now < memory_end_) return;
  const bool follows_on = now < memory_end_ + memory;
  longest_earlier_turn_ = follows_on ? longest_turn_ : Duration{};
  longest_turn_ = {};
  memory_end_ = (follows_on ? memory_end_ : now) + memory;
}

}  // namespace xipc
