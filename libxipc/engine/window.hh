#pragma once

// Flow control at the calling end, for one target. It does no I/O, and is told the load, which is
// the calls that have not ended.
//
// There are two marks. At the low one there is no more "room", which paces only those who ask.
// Calls are refused at the hard bound, far above it. So a handler's own question always fits, even
// if bulk calls have taken all the room and are waiting for its answer.
//
// A handler may wait for room too, and then nothing would move again. So when the load has not
// fallen for a while, each who waits gets a loan: room for some calls, once. A target that is only
// slow looks the same, and then the loan costs a little memory and no call. Three things keep that
// little. The target is asked first, so one that does not read, or is crowded, gets no burst. A
// loan is not renewed as calls end. And the pause before a loan grows with its size, so the load
// rises by about one low mark a second at the most.

#include <chrono>
#include <optional>

#include "libxipc/base/load.hh"
#include "libxipc/engine/limits.hh"

namespace xipc {

class Window {
 public:
  /// How often check() is due, while is_wanted().
  static constexpr Duration check_period = std::chrono::milliseconds(100);

  explicit Window(const Limits& limits) : limits_(limits) {}

  static Load low_mark(const Limits& limits) {
    return {limits.max_queued_calls, limits.max_queued_bytes};
  }

  [[nodiscard]] bool is_below_mark(const Load& load) const {
    return load.is_below(low_mark(limits_));
  }

  [[nodiscard]] bool has_room_for_waiter(const Load& load) const {
    return is_below_mark(load) || (Load{}.is_below(credit_) && may_borrow(load));
  }

  /// As the program sees it. Whoever gets false is taken to wait.
  bool ask_for_room(const Load& load);

  /// Takes a call of that size. False at the hard bound.
  bool admit(const Load& load, std::size_t bytes);

  [[nodiscard]] bool is_wanted() const { return is_wanted_; }

  /// True if a loan is due, once the target has shown that it has read every call.
  bool check(const Load& load);

  /// The loan for each of so many, or nothing if none is due. It ends the last loan.
  std::optional<Load> share_out(const Load& load, std::size_t borrowers, bool is_target_crowded);

  void lend(const Load& share) { credit_ = credit_ + share; }

  /// A loan for those who ask for room, and never wait for it. It wakes no waiter.
  void set_aside(const Load& share) { set_aside_ = share; }

  /// Whether loans are as small as can be, however long the pause.
  [[nodiscard]] bool is_at_ceiling(const Load& load) const { return !load.is_below(ceiling()); }

 private:
  [[nodiscard]] Load headroom() const {
    return {limits_.max_waiting_calls, limits_.max_waiting_bytes};
  }
  [[nodiscard]] Load ceiling() const { return low_mark(limits_) + (headroom() / 8); }
  [[nodiscard]] bool may_borrow(const Load& load) const {
    return load.is_below(low_mark(limits_) + (headroom() / 2).at_least_one());
  }
  [[nodiscard]] double loan_in_marks(const Load& load) const;
  [[nodiscard]] bool is_loan_due(const Load& load) const;
  void start_afresh();

  const Limits& limits_;
  Load credit_;
  Load set_aside_;
  /// The lowest load since the last loan, and how long ago it was reached.
  std::optional<Load> lowest_;
  Duration stuck_time_{};
  bool is_wanted_ = false;
};

}  // namespace xipc
