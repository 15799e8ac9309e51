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
  if (empty()) return;
  const auto start = Clock::now();
  auto now = start;
  auto last_work = start;
  if (serves_one_at_a_time_) let_all_write(now);
  while (!empty() && now - start < busy_slice && now - last_work < idle_slice) {
    if (give_turn(now) == Pollable::Turn::idled) continue;
    if (serves_one_at_a_time_) {
      let_all_write(now);
      return;
    }
    last_work = now;
  }
}

void Poller::let_all_write(Clock::time_point now) {
  for (auto left = round_.size() - position_ + next_round_.size(); left != 0; --left) {
    const Pollable::Turn turn = next().write_out(now);
    auto pollable = std::move(round_[position_++]);
    if (turn != Pollable::Turn::slept) add(std::move(pollable));
  }
}

Pollable& Poller::next() {
  if (position_ == round_.size()) {
    round_.clear();
    round_.swap(next_round_);
    position_ = 0;
  }
  return *round_[position_];
}

Pollable::Turn Poller::give_turn(Clock::time_point& now) {
  const Pollable::Turn turn = next().take_turn(now);
  auto pollable = std::move(round_[position_++]);
  now = Clock::now();
  if (turn != Pollable::Turn::idled) pollable->end_turn(now);
  if (turn != Pollable::Turn::slept) add(std::move(pollable));
  return turn;
}

}  // namespace xipc
