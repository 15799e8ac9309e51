#pragma once

#include <chrono>
#include <optional>

namespace xipc {

/// When to ask again for a list that takes a while to get, and whether a peer should wait for it.
///
/// Nothing is asked unless a peer comes, and then at most once a second. While peers keep coming,
/// as in a flood, the list is renewed before it is stale, and so none of them waits.
class Freshness {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// For a peer that came at `arrival`.
  [[nodiscard]] bool is_due(Time arrival) const {
    return !is_asking_ && (!answered_ || arrival - *answered_ >= renewal_age);
  }

  void note_question(Time now) {
    is_asking_ = true;
    wait_until_ = !answered_ || now - *answered_ >= stale_age ? now + patience : Time();
  }

  void note_answer(Time when) {
    is_asking_ = false;
    answered_ = when;
  }

  /// Otherwise a peer is judged by the last list.
  [[nodiscard]] bool is_worth_waiting(Time now) const { return is_asking_ && now < wait_until_; }

 private:
  static constexpr std::chrono::seconds renewal_age{1};
  static constexpr std::chrono::seconds stale_age{2};
  static constexpr std::chrono::seconds patience{3};

  std::optional<Time> answered_;
  Time wait_until_;
  bool is_asking_ = false;
};

}  // namespace xipc
