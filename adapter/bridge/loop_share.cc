#include "adapter/bridge/loop_share.hh"

#include <algorithm>

namespace xipc::adapter {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration write_interval = std::chrono::milliseconds(1);

}  // namespace

LoopShare::Timeout LoopShare::timeout(Timeout own) const {
  // Only a look that does not wait can tell whether the host is still busy.
  if (own == Duration::zero() || guest_.has_held_writes() || exception_) return Duration::zero();
  const auto deadline = guest_.next_deadline();
  if (!deadline) return own;
  const Duration left = std::max<Duration>(*deadline - Clock::now(), {});
  return own ? std::min(*own, left) : left;
}

bool LoopShare::take_turn(bool is_readable, bool host_is_busy) {
  if (host_is_busy) {
    guest_.hold_writes(write_interval);
  } else {
    guest_.release_writes();
  }
  const auto deadline = guest_.next_deadline();
  const bool is_due = is_readable || (deadline && *deadline <= Clock::now());
  if (is_due) {
    is_stepping_ = true;
    const Subscription afterwards([this] { is_stepping_ = false; });
    guest_.step();
  }
  if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
  return is_due;
}

void LoopShare::throw_after_step(std::exception_ptr exception) {
  if (!exception_) exception_ = std::move(exception);
}

}  // namespace xipc::adapter
