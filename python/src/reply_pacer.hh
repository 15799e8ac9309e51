#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "libxipc/router/router.hh"

namespace xipc::python {

/// Holds handlers back while large replies are being written.
///
/// The library has read a whole batch of calls before the first Python handler runs, so it cannot
/// slow them itself, and all their replies would be in memory at once. A hold is
/// brief, since it affects every caller, and the one who owns the replies may never read them.
class ReplyPacer {
 public:
  using Clock = std::chrono::steady_clock;

  /// When the hold will end at the latest. Nothing if handlers may run.
  [[nodiscard]] std::optional<Clock::time_point> held_until() const { return held_until_; }

  void note_reply(const Router& router, std::size_t size) {
    // Adding up the router's bytes takes time for each connection, so it is seldom done.
    uncounted_ += size;
    if (uncounted_ < budget / 4) return;
    uncounted_ = 0;
    const std::size_t unsent = router.unsent_bytes();
    stalled_ = std::min(stalled_, unsent);
    if (!held_until_ && unsent > stalled_ + budget) held_until_ = Clock::now() + longest_hold;
  }

  void note_step(const Router& router) {
    if (!held_until_) return;
    const std::size_t unsent = router.unsent_bytes();
    if (Clock::now() >= *held_until_) stalled_ = unsent;
    if (unsent <= stalled_ + budget) held_until_.reset();
  }

 private:
  static constexpr std::size_t budget = Limits{}.max_queued_bytes;
  static constexpr std::chrono::milliseconds longest_hold{250};

  std::size_t uncounted_ = 0;
  /// What a whole hold did not drain.
  std::size_t stalled_ = 0;
  std::optional<Clock::time_point> held_until_;
};

}  // namespace xipc::python
