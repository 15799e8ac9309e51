#include "libxipc/observe/stopwatch.hh"

#include <fmt/format.h>

#include <algorithm>

namespace xipc {

unsigned Stopwatch::begin_call(MethodStatistics& method) {
  if (stretch_start_ >= period_end_) {
    period_end_ = stretch_start_ + period;
    budget_ = calls_per_period;
  }
  const bool is_in_stream = budget_ == 0 && method.weight.value < TurnBudget::full_weight &&
                            stretch_start_ - method.last_timed < longest_gap;
  if (std::ranges::find(running_, &method) == running_.end()) join_stretch(method, is_in_stream);
  if (!is_in_stream) {
    if (budget_ != 0) --budget_;
    method.last_timed = stretch_start_;
    return 1;
  }
  if (method.calls_until_timed-- != 0) return 0;
  method.calls_until_timed = stride - 1;
  return stride;
}

void Stopwatch::join_stretch(MethodStatistics& method, bool may_share) {
  const bool has_place =
      may_share && is_stretch_shared_ && running_.size() < Methods::static_capacity;
  if (!running_.empty() && !has_place) end_stretch(now());
  is_stretch_shared_ = may_share;
  running_.push_back(&method);
}

void Stopwatch::end_stretch(Time now) {
  for (MethodStatistics* method : running_)
    method->calls_until_timed += std::exchange(method->untimed_calls, 0);
  const Duration stretch = now - std::exchange(stretch_start_, now);
  if (stretch >= longest_stretch_) {
    longest_stretch_ = stretch;
    slowest_ = running_;
  }
  running_.clear();
}

bool Stopwatch::refers_to(const MethodStatistics& method) const {
  return std::ranges::count(running_, &method) + std::ranges::count(slowest_, &method) != 0;
}

void Stopwatch::blame_slowest(Logger& logger) {
  std::string names;
  for (MethodStatistics* method : slowest_) {
    names += (names.empty() ? "" : " and ") + method->name;
    method->weight = {};
  }
  const std::chrono::duration<double, std::milli> held = longest_stretch_;
  logger.warn("slow handlers", fmt::format("the handler{} of {} held the event loop for {:.0f} ms",
                                           slowest_.size() == 1 ? "" : "s", names, held.count()));
}

void Stopwatch::end_turn(Time now, Duration slow_time, Logger& logger) {
  end_stretch(now);
  if (!slowest_.empty() && has_expired(longest_stretch_, slow_time)) [[unlikely]] {
    blame_slowest(logger);
  }
  slowest_.clear();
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
