#pragma once

// Reading the clock takes half as long as a quick call, so the stopwatch lives on the readings that
// begin and end each turn. It takes one more where a turn passes from one method to another, so
// that a long stretch between two readings has one culprit.
//
// Only in a dense stream do methods that have proven quick share a stretch. If that turns out long,
// all are named, and none counts as quick any more. So the next time, the culprit is known.

#include <boost/container/static_vector.hpp>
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

  /// So many calls in each period are timed, and of each method's others one in `stride`.
  static constexpr unsigned calls_per_period = 16;
  static constexpr Duration period = std::chrono::milliseconds(1);
  static constexpr unsigned stride = latency_stride;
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
  /// that is. What is left of them is taken back when the stretch ends.
  static void leave_calls_untimed(MethodStatistics& method) {
    method.untimed_calls = std::exchange(method.calls_until_timed, 0);
  }

  /// Logs the slowest handler, if it held the loop for `slow_time`.
  void end_turn(Time now, Duration slow_time, Logger& logger);

  [[nodiscard]] Duration longest_turn();

  /// Whether the record must be kept until the turn ends.
  [[nodiscard]] bool refers_to(const MethodStatistics& method) const;

 private:
  using Methods = boost::container::static_vector<MethodStatistics*, 16>;

  void join_stretch(MethodStatistics& method, bool may_share);
  void end_stretch(Time now);
  void blame_slowest(Logger& logger);
  void forget_old_turns(Time now);

  Methods running_;
  bool is_stretch_shared_ = false;
  unsigned budget_ = 0;
  Clock clock_;
  Time turn_start_{};
  Time stretch_start_{};
  Time period_end_{};

  Methods slowest_;
  Duration longest_stretch_{};

  Time memory_end_{};
  Duration longest_turn_{};
  Duration longest_earlier_turn_{};
};

}  // namespace xipc
