#include "libxipc/engine/budget.hh"

#include <algorithm>
#include <vector>

namespace xipc {
namespace {

/// Enough for an honest caller to keep a fair pace, whatever the others hold.
constexpr std::size_t least_unsent = std::size_t{32} << 10;

constexpr std::uint64_t ticks_to_stall = 3;

}  // namespace

Budget::Account::Account(Budget& budget, Payer& payer) : budget_(budget), payer_(payer) {
  budget_.accounts_.push_back(*this);
}

void Budget::Account::change_to(const Use& use) {
  const Use old = std::exchange(use_, use);
  budget_.held_ = budget_.held_ - old.held + use.held;
  budget_.buffered_ += use.buffered - old.buffered;
  budget_.large_frames_ += use.is_reading_large_frame ? 1 : 0;
  budget_.large_frames_ -= old.is_reading_large_frame ? 1 : 0;
  budget_.growth_at_review_ = std::min(budget_.growth_at_review_, budget_.growth());
  if (use.buffered == 0) last_move_.reset();
  if (budget_.relief_.empty()) return;
  if (old.held - use.held != Load{} || use.buffered < old.buffered ||
      (old.is_reading_large_frame && !use.is_reading_large_frame)) {
    budget_.relief_.notify({});
  }
}

Budget::Allowance Budget::Account::allowance() const {
  const Limits& limits = budget_.limits_;
  const Load held_by_others = budget_.held_ - use_.held;
  const std::size_t buffered_by_others =
      std::min(budget_.buffered_ - use_.buffered, limits.max_buffered_bytes);
  const std::size_t unsent = (limits.max_buffered_bytes - buffered_by_others) / 2;
  return {.held = ((budget_.most_held() - held_by_others) / 2).at_least_one(),
          .unsent = std::min(std::max(unsent, least_unsent), limits.max_queued_bytes)};
}

/// A frame that has begun is read to its end, and one may always begin. Otherwise unfinished frames
/// could fill the budget, and all wait for each other.
bool Budget::Account::may_read_frame(std::size_t size) const {
  if (size <= small_frame || use_.is_reading_large_frame) return true;
  return budget_.held_.bytes < budget_.limits_.max_held_bytes &&
         (!budget_.is_over_limit() || budget_.large_frames_ == 0);
}

bool Budget::Account::check_for_stall() {
  const auto moved = use_.buffered != 0 ? payer_.try_to_move() : std::nullopt;
  if (!moved) return false;
  if (!last_move_ || last_move_->bytes != *moved) {
    last_move_ = {*moved, budget_.ticks_, budget_.growth()};
  }
  last_move_->growth = std::min(last_move_->growth, budget_.growth());
  return budget_.ticks_ - last_move_->ticks >= ticks_to_stall ||
         budget_.growth() - last_move_->growth >= 2 * budget_.limits_.max_buffered_bytes;
}

void Budget::tick() {
  ++ticks_;
  if (is_over_limit()) review();
}

void Budget::review() {
  growth_at_review_ = growth();
  std::vector<Account*> stalled;
  std::size_t stalled_bytes = 0;
  for (Account& account : accounts_) {
    if (!account.check_for_stall()) continue;
    stalled.push_back(&account);
    stalled_bytes += account.use_.buffered;
  }
  std::ranges::sort(stalled, std::greater{}, [](const Account* one) { return one->use_.buffered; });
  for (Account* const account : stalled) {
    if (stalled_bytes < limits_.max_buffered_bytes) break;
    stalled_bytes -= account->use_.buffered;
    evicted_ += account->use_.buffered;
    account->payer_.evict();
    evicted_ -= account->use_.buffered;
  }
}

}  // namespace xipc
