#pragma once

#include <algorithm>
#include <chrono>

#include "libxipc/base/duration.hh"
#include "libxipc/base/turn_budget.hh"

namespace xipc {

/// Makes the turns of one event loop careful while any call on it has a deadline that is near.
class NearDeadlines {
 public:
  using Time = TurnBudget::Time;

  static constexpr Duration horizon = std::chrono::seconds(1);

  /// For a deadline whose time is about to start. It counts until the turn ends.
  void note_timeout(Duration timeout) {
    if (timeout < horizon && turn_ != nullptr) turn_->be_careful();
  }

  void note_deadline(Time due, Duration time_left) {
    if (time_left < horizon) last_due_ = std::max(last_due_, due);
    note_timeout(time_left);
  }

  /// `turn` must last until end_turn().
  void begin_turn(TurnBudget& turn) {
    turn_ = &turn;
    if (turn.start() <= last_due_) turn.be_careful();
  }
  void end_turn() { turn_ = nullptr; }

 private:
  Time last_due_ = Time::min();
  TurnBudget* turn_ = nullptr;
};

}  // namespace xipc
