#include "libxipc/io/poller.hh"

namespace xipc {
namespace {

using Clock = std::chrono::steady_clock;

/// Each return to the io_context costs a system call, so a busy slice lasts thousands of calls.
constexpr auto busy_slice = std::chrono::microseconds(500);

/// When nothing moves, a handler that is waiting in the io_context may be the reason.
constexpr auto idle_slice = std::chrono::microseconds(10);

}  // namespace

void Poller::run_slice() {
  const auto start = Clock::now();
  auto now = start;
  auto last_work = start;
  while (now - start < busy_slice && now - last_work < idle_slice) {
    const bool worked = run_round(now);
    if (awake_.empty()) return;
    now = Clock::now();
    if (worked) last_work = now;
  }
}

bool Poller::run_round(Clock::time_point now) {
  bool worked = false;
  // A turn may add others, so this goes by index. They start in the next round.
  for (std::size_t left = awake_.size(), i = 0; left > 0; --left) {
    const Pollable::Turn turn = awake_[i]->take_turn(now);
    worked |= turn == Pollable::Turn::worked;
    if (turn != Pollable::Turn::slept) {
      ++i;
      continue;
    }
    const auto sleeper = std::move(awake_[i]);
    awake_[i] = std::move(awake_[i + left - 1]);
    awake_[i + left - 1] = std::move(awake_.back());
    awake_.pop_back();
  }
  return worked;
}

}  // namespace xipc
