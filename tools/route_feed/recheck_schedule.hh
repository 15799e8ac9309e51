#pragma once

#include <chrono>
#include <optional>

namespace route_feed {

/// Says when to check that the RIB still has the routes.
///
/// A finder that drops a process announces its death, and the RIB then empties its table. That news
/// goes by another connection than our calls, so it may arrive after we have registered again and
/// found the routes in place. If the finder only restarted, it never arrives. So each loss of the
/// finder is checked at growing intervals, until its death has been seen or is long overdue.
class RecheckSchedule {
 public:
  using Clock = std::chrono::steady_clock;

  void note_finder_lost() {
    ++possible_deaths_;
    pause_ = first_pause;
    next_check_ = {};
  }

  void note_routes_lost() { --possible_deaths_; }

  void note_routes_present() {
    if (pause_ > longest_pause) possible_deaths_ = 0;
    next_check_ = Clock::now() + pause_;
    pause_ *= 2;
  }

  void note_no_answer() { next_check_ = Clock::now() + first_pause; }

  /// Nothing if no check is needed.
  [[nodiscard]] std::optional<Clock::time_point> next_check() const {
    return possible_deaths_ > 0 ? std::optional(next_check_) : std::nullopt;
  }

 private:
  static constexpr Clock::duration first_pause = std::chrono::milliseconds(250);
  static constexpr Clock::duration longest_pause = std::chrono::minutes(3);

  int possible_deaths_ = 0;
  Clock::duration pause_ = first_pause;
  Clock::time_point next_check_;
};

}  // namespace route_feed
