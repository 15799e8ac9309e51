#pragma once

// Reading the clock takes half as long as a quick call, so the stopwatch lives on the readings that
// begin and end each turn. It takes one more only where a turn passes from one method to another.
// Between two readings one method has run, so a long stretch has one culprit.

#include <chrono>

#include "libxipc/base/duration.hh"
#include "libxipc/base/log.hh"
#include "libxipc/observe/statistics.hh"

namespace xipc {

/// Finds the handlers that hold the loop, and chooses the calls whose latency is measured.
class Stopwatch {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Clock = Time (*)();

  /// So many calls in each period are timed, and of the others one in `stride`. That is a prime, so
  /// that calls that come in a cycle all get their share.
  static constexpr unsigned calls_per_period = 16;
  static constexpr Duration period = std::chrono::milliseconds(1);
  static constexpr unsigned stride = 509;
  /// However busy the others are, a method has a call timed this often.
  static constexpr Duration longest_gap = std::chrono::milliseconds(100);
  /// A turn is remembered for at least this long, and at most twice as long.
  static constexpr Duration memory = std::chrono::minutes(1);

  Stopwatch() : Stopwatch([] { return std::chrono::steady_clock::now(); }) {}
  explicit Stopwatch(Clock clock) : clock_(clock) {}

  [[nodiscard]] Time now() const { return clock_(); }

  void begin_turn(Time now) { turn_start_ = stretch_start_ = now; }

  /// Called before a handler, unless its method has `untimed_calls` left. Returns how many calls
  /// this one is to be timed for, mostly none.
  unsigned begin_call(MethodStatistics& method);

  /// After a call that is not timed, sets its method's `untimed_calls` to those before the next
  /// that is. What is left of them is taken back when another method runs, or the turn ends.
  void leave_calls_untimed();

  /// Logs the slowest handler, if it held the loop for `slow_time`.
  void end_turn(Time now, Duration slow_time, Logger& logger);

  [[nodiscard]] Duration longest_turn();

  /// Whether the record must be kept until the turn ends.
  [[nodiscard]] bool refers_to(const MethodStatistics& method) const {
    return &method == running_ || &method == slowest_;
  }

 private:
  void end_stretch(Time now);
  void forget_old_turns(Time now);

  MethodStatistics* running_ = nullptr;
  unsigned budget_ = 0;
  unsigned countdown_ = stride;
  Clock clock_;
  Time turn_start_{};
  Time stretch_start_{};
  Time period_end_{};

  const MethodStatistics* slowest_ = nullptr;
  Duration longest_stretch_{};

  Time memory_end_{};
  Duration longest_turn_{};
  Duration longest_earlier_turn_{};
};

}  // namespace xipc
