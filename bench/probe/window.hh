// Keeps calls in flight for the measurements that play a fixed cycle of them.
#pragma once

#include "bench/probe/support.hh"

namespace bench {

/// Plays whole cycles for at least `seconds`, with 40 calls in flight. `Player` has `cycle_size()`,
/// and `send(index, window)`, which returns false if there is no room and otherwise has
/// `window.answered()` called later.
template <typename Player>
class CycleWindow {
 public:
  CycleWindow(asio::io_context& io, Player& player) : player_(player), done_(io) {}

  /// Returns the calls a second.
  asio::awaitable<double> play(double seconds) {
    const auto start = Clock::now();
    deadline_ = start + from_seconds(seconds);
    sent_ = answered_ = next_look_ = 0;
    is_ending_ = false;
    fill();
    const std::chrono::duration<double> elapsed = co_await done_.wait() - start;
    co_return static_cast<double>(answered_) / elapsed.count();
  }

  void answered() {
    ++answered_;
    fill();
    if (is_ending_ && answered_ == sent_) done_.raise();
  }

  [[nodiscard]] std::uint64_t sent() const { return sent_; }

 private:
  static constexpr std::uint64_t window = 40;
  static constexpr std::uint64_t calls_between_clock_reads = 256;

  void fill() {
    while (!is_ending_ && sent_ - answered_ < window && player_.send(index_, *this)) {
      ++sent_;
      if (++index_ != player_.cycle_size()) continue;
      index_ = 0;
      if (sent_ < next_look_) continue;
      next_look_ = sent_ + calls_between_clock_reads;
      is_ending_ = Clock::now() >= deadline_;
    }
  }

  Player& player_;
  Signal done_;
  Clock::time_point deadline_;
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t next_look_ = 0;
  std::size_t index_ = 0;
  bool is_ending_ = false;
};

/// Warms up, measures, and prints the result.
template <typename Player>
Task measure_cycles(asio::io_context& io, Player& player, double seconds) {
  CycleWindow<Player> window(io, player);
  co_await window.play(seconds / 5);
  const double rate = co_await window.play(seconds);
  fmt::print("result family={} rate={}\n", player.family(), rate);
}

}  // namespace bench
