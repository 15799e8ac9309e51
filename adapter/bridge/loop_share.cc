#include "adapter/bridge/loop_share.hh"

#include <algorithm>
#include <thread>

namespace xipc::adapter {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration write_interval = std::chrono::milliseconds(1);

}  // namespace

LoopShare::Timeout LoopShare::timeout(Timeout own) {
  if (std::exchange(skips_wait_, false)) return Duration::zero();
  // Only a look that does not wait can tell whether the host is still busy.
  if (own == Duration::zero() || guest_.has_held_writes() || intake_.can_release() || exception_) {
    return Duration::zero();
  }
  const auto deadline = guest_.next_deadline();
  const Duration left = deadline ? *deadline - Clock::now() : Duration::max();
  if (left <= Duration::zero() || polls_for_reply()) return Duration::zero();
  if (!deadline) return own;
  return own ? std::min(*own, left) : left;
}

bool LoopShare::polls_for_reply() {
  const auto now = Clock::now();
  if (std::exchange(has_called_, false)) reply_poll_.note_calls(now);
  if (!reply_poll_.is_on(now)) return false;
  std::this_thread::yield();
  reply_poll_.note_giving_way(now, Clock::now());
  return true;
}

bool LoopShare::take_turn(const Round& round) {
  host_has_task_ = round.host_has_task;
  if (round.host_has_event || round.host_has_task) {
    guest_.hold_writes(write_interval);
  } else {
    guest_.release_writes();
  }
  if (round.is_readable) reply_poll_.note_input();
  if (!round.host_has_event) calls_ahead_of_host_ = rounds_yielded_ = 0;
  const auto deadline = guest_.next_deadline();
  const bool is_due =
      round.is_readable || intake_.can_release() || (deadline && *deadline <= Clock::now());
  had_last_round_ = is_due && !(round.host_has_event && yields_to_host());
  if (had_last_round_) work();
  if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
  return had_last_round_;
}

bool LoopShare::yields_to_host() {
  if (calls_ahead_of_host_ < calls_before_host_catches_up) return had_last_round_;
  if (++rounds_yielded_ == most_host_rounds) calls_ahead_of_host_ = rounds_yielded_ = 0;
  return true;
}

void LoopShare::work() {
  is_stepping_ = true;
  const Subscription afterwards([this] { is_stepping_ = false; });
  intake_.begin_round();
  if (intake_.can_release()) {
    intake_.release_one();
  } else {
    guest_.step();
  }
  calls_ahead_of_host_ += intake_.take_served_count();
  for (auto& action : after_turn_) action();
}

Subscription LoopShare::after_each_turn(UniqueFunction<void()> action) {
  const auto position = after_turn_.insert(after_turn_.end(), std::move(action));
  return Subscription([this, position] { after_turn_.erase(position); });
}

void LoopShare::throw_after_step(std::exception_ptr exception) {
  if (!exception_) exception_ = std::move(exception);
}

}  // namespace xipc::adapter
