#pragma once

#include <algorithm>
#include <chrono>

#include "libxipc/io/timer.hh"

namespace xipc {

/// The one timer that gives a group of sessions their ticks. While they are all at rest it skips
/// several ticks at a time, so that a quiet process is seldom woken.
class Ticker {
 public:
  using Clock = std::chrono::steady_clock;

  /// `on_tick` must call next(), or the ticks end.
  Ticker(EventLoop loop, Duration period, UniqueFunction<void()> on_tick)
      : timer_(loop), period_(period), on_tick_(std::move(on_tick)) {}

  /// Schedules a tick after `rest`, but after no less than one period and no more than ten.
  void next(Duration rest = {}) {
    planned_ = std::clamp(rest, period_, 10 * period_);
    last_tick_ = Clock::now();
    start(planned_);
  }

  void stop() {
    is_skipping_ = false;
    timer_.cancel();
  }

  [[nodiscard]] bool is_skipping() const { return is_skipping_; }

  /// Stops skipping. The next tick comes within a period.
  void resume() {
    if (!is_skipping_) return;
    const Duration skipped = Clock::now() - last_tick_;
    is_skipping_ = false;
    if (skipped + period_ >= planned_) return;
    planned_ = skipped + period_;
    start(period_);
  }

  /// The time that this tick stands for, to one who has been quiet since `last_transfer`. It is
  /// never more than was planned, however late the tick is.
  [[nodiscard]] Duration elapsed_for(Clock::time_point last_transfer) const {
    const Duration active = std::max(last_transfer, last_tick_) - last_tick_;
    return std::max(planned_ - active, period_);
  }

 private:
  void start(Duration delay) {
    is_skipping_ = delay > period_;
    timer_.start(delay, [this] {
      is_skipping_ = false;
      on_tick_();
    });
  }

  Timer timer_;
  Duration period_;
  UniqueFunction<void()> on_tick_;
  Clock::time_point last_tick_;
  Duration planned_{};
  bool is_skipping_ = false;
};

}  // namespace xipc
