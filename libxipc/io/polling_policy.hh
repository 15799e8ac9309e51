#pragma once

// Waking a process on another core costs more than a whole batch of calls, so it pays to poll for a
// moment before sleeping, but only if the peer is about to answer. A connection earns polling with
// a streak of closely spaced transfers. Each poll that ends in vain doubles the streak that it
// needs, so sparse traffic never polls, and two ends that share a core soon all but stop. One miss
// after a run of wins is forgiven, since any peer is interrupted now and then.

#include <algorithm>
#include <chrono>
#include <utility>

#include "libxipc/engine/limits.hh"

namespace xipc {

class PollingPolicy {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// `limit` is the longest that one poll lasts. Zero turns polling off.
  explicit PollingPolicy(Duration limit) : limit_(limit) {}

  [[nodiscard]] bool is_earned() const { return streak_ >= required_streak_; }
  [[nodiscard]] Time last_transfer() const { return last_transfer_; }

  void note_transfer(Time now) {
    const Duration gap = now - last_transfer_;
    last_transfer_ = now;
    polled_ = false;
    // The slower of two ends finds work at its first look, and that is a win too.
    if (is_earned() && gap < limit_ && ++wins_ % wins_to_relax == 0) {
      required_streak_ = std::max(required_streak_ / 2, shortest_streak);
    }
    // A gap that included a sleep is longer than polling would have made it.
    streak_ = gap < 4 * limit_ ? std::min(streak_ + 1, longest_streak) : 0;
  }

  /// Asked when the channel had nothing to move.
  bool keep_polling(Time now) {
    if (!is_earned()) return false;
    if (now - last_transfer_ < limit_) {
      polled_ = true;
      return true;
    }
    const bool was_in_vain = std::exchange(polled_, false);
    if (std::exchange(wins_, 0) >= wins_to_relax) return false;
    if (was_in_vain) required_streak_ = std::min(2 * required_streak_, longest_streak);
    streak_ = 0;
    return false;
  }

 private:
  static constexpr unsigned shortest_streak = 4;
  static constexpr unsigned longest_streak = 1024;
  static constexpr unsigned wins_to_relax = 16;

  Duration limit_;
  Time last_transfer_;
  unsigned streak_ = 0;
  unsigned required_streak_ = shortest_streak;
  /// Since the last miss.
  unsigned wins_ = 0;
  bool polled_ = false;
};

}  // namespace xipc
