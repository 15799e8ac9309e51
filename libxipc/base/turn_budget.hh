#pragma once

// A turn must end on time whatever its handlers cost, but reading the clock takes half as long as a
// quick call. So each kind of message has a weight, and the clock is read whenever the weights add
// up to a full one. A kind starts at full weight, gets lighter while it proves quick, and is back
// at full weight as soon as it is found slow.
//
// So a kind that suddenly turns slow can run a few dozen times before that is noticed. A careful
// turn cannot afford that. It also looks at the kernel's coarse clock after every message, which
// costs a fifth of the exact one.

#include <algorithm>
#include <chrono>
#include <ctime>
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
  explicit TurnBudget(Time start)
      : TurnBudget(start, [] { return std::chrono::steady_clock::now(); }) {}
  TurnBudget(Time start, Clock clock) : clock_(clock), start_(start), last_reading_(start) {}

  /// Called after a message of that kind has been handled.
  void spend(Weight& weight) {
    credit_ -= weight.value;
    if (credit_ <= 0) [[unlikely]] {
      review(weight);
    }
  }

  void be_careful() {
    if (std::exchange(is_careful_, true) || is_spent()) return;
    careful_credit_ = std::exchange(credit_, 1);
    has_coarse_clock_moved();
  }

  [[nodiscard]] Time start() const { return start_; }
  [[nodiscard]] bool is_spent() const { return credit_ <= 0; }

 private:
  [[gnu::noinline]] void review(Weight& weight) {
    if (is_careful_ && (careful_credit_ -= weight.value) > 0 && !has_coarse_clock_moved()) {
      credit_ = 1;
      return;
    }
    const Time now = clock_();
    const auto took = now - std::exchange(last_reading_, now);
    if (took < turn / 8) {
      weight.value = std::max(weight.value / 2, 1);
    } else if (took > turn / 2) {
      weight.value = full_weight;
    }
    credit_ = now - start_ < turn ? full_weight : 0;
    if (is_careful_) careful_credit_ = std::exchange(credit_, std::min(credit_, 1));
  }

  bool has_coarse_clock_moved() {
    timespec now{};
    ::clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return std::exchange(coarse_reading_, now.tv_nsec) != now.tv_nsec;
  }

  Clock clock_;
  Time start_;
  Time last_reading_;
  int credit_ = full_weight;
  /// The true credit of a careful turn, which keeps the other at 1.
  int careful_credit_ = 0;
  decltype(timespec::tv_nsec) coarse_reading_ = 0;
  bool is_careful_ = false;
};

}  // namespace xipc
