#pragma once

// A turn must end on time whatever its handlers cost, but reading the clock takes half as long as a
// quick call. So each kind of message has a weight, and the clock is read whenever the weights add
// up to a full one. A kind starts at full weight, gets lighter while it proves quick, and is back
// at full weight as soon as it is found slow.

#include <algorithm>
#include <chrono>
#include <utility>

namespace xipc {

/// The time that a session may spend on messages in one turn.
class TurnBudget {
 public:
  using Time = std::chrono::steady_clock::time_point;
  using Clock = Time (*)();

  static constexpr auto turn = std::chrono::microseconds(250);
  static constexpr int full_weight = 32;

  struct Weight {
    int value = full_weight;
  };

  /// One that never runs out.
  TurnBudget() : TurnBudget({}, [] { return Time(); }) {}
  TurnBudget(Time start, Clock clock) : clock_(clock), start_(start), last_reading_(start) {}

  /// Called after a message of that kind has been handled.
  void spend(Weight& weight) {
    credit_ -= weight.value;
    if (credit_ <= 0) [[unlikely]] {
      review(weight);
    }
  }

  [[nodiscard]] Time start() const { return start_; }
  [[nodiscard]] bool is_spent() const { return credit_ <= 0; }

 private:
  void review(Weight& weight) {
    const Time now = clock_();
    const auto took = now - std::exchange(last_reading_, now);
    if (took < turn / 8) {
      weight.value = std::max(weight.value / 2, 1);
    } else if (took > turn / 2) {
      weight.value = full_weight;
    }
    credit_ = now - start_ < turn ? full_weight : 0;
  }

  Clock clock_;
  Time start_;
  Time last_reading_;
  int credit_ = full_weight;
};

}  // namespace xipc
