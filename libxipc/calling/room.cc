#include "libxipc/calling/room.hh"

#include <fmt/format.h>

namespace xipc {

bool Room::ask() {
  if (window_.ask_for_room(queue_.load())) return true;
  keep_checking();
  return false;
}

Subscription Room::wait(UniqueFunction<void(const Result<void>&)> callback) {
  if (!window_.is_below_mark(queue_.load())) keep_checking();
  return waiters_.add(std::move(callback));
}

void Room::offer() {
  if (has_waiters() || is_lending_) let_waiters_in();
  if (has_waiters()) keep_checking();
}

/// Each waiter's share is lent just before its turn, so that the first cannot take them all.
void Room::let_waiters_in() {
  TurnBudget budget = queue_.new_turn();
  bool is_first = true;
  const auto has_room_for_next = [&] {
    TurnBudget::Weight full;
    if (!std::exchange(is_first, false)) budget.spend(full);
    if (budget.is_spent()) return false;
    if (shares_left_ != 0) {
      --shares_left_;
      window_.lend(share_);
    }
    return window_.has_room_for_waiter(queue_.load());
  };
  waiters_.notify_while(has_room_for_next, context_, {});
  if (budget.is_spent()) {
    queue_.offer_soon();
  } else if (std::exchange(is_lending_, false)) {
    shares_left_ = 0;
    window_.set_aside(share_);
  }
}

void Room::keep_checking() {
  if (!is_closed_ && !std::exchange(is_check_due_, true)) queue_.check_later();
}

void Room::check() {
  const auto pinned = queue_.pin();
  is_check_due_ = false;
  offer();
  const bool is_loan_due = window_.check(queue_.load());
  if (!window_.is_wanted() && !has_waiters()) return;
  keep_checking();
  CallerSession* const session = queue_.drained_session();
  if (!is_loan_due || session == nullptr) return;
  question_ = session->ask_target([this](bool is_crowded) {
    const auto pinned = queue_.pin();
    question_.cancel();
    lend(is_crowded);
  });
}

void Room::lend(bool is_target_crowded) {
  const Load load = queue_.load();
  // One more share is for whoever asks again later, and does not wait.
  const auto share = window_.share_out(load, waiters_.size() + 1, is_target_crowded);
  if (!share) return;
  if (is_target_crowded || window_.is_at_ceiling(load)) {
    context_.logger.warn(
        "stuck targets",
        fmt::format("{} answers none of {} calls of {} bytes, and {} allow little more room", name_,
                    load.calls, load.bytes,
                    is_target_crowded ? "its max_held_calls and max_held_bytes"
                                      : "max_waiting_calls and max_waiting_bytes"));
  }
  share_ = *share;
  shares_left_ = waiters_.size();
  is_lending_ = true;
  let_waiters_in();
}

void Room::close(const Error& reason) {
  is_closed_ = true;
  question_.cancel();
  waiters_.notify(context_, reason);
  waiters_.clear();
}

}  // namespace xipc
