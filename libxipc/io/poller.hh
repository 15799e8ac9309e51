#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

namespace xipc {

/// Something that takes turns on a Poller until it goes to sleep.
class Pollable {
 public:
  enum class Turn : std::uint8_t { worked, idled, slept };

  virtual Turn take_turn(std::chrono::steady_clock::time_point now) = 0;

  /// A turn in which it only writes. It sleeps afterwards if it was awake for nothing else.
  virtual Turn write_out(std::chrono::steady_clock::time_point /*now*/) { return Turn::idled; }

  /// Follows each turn that was not idle.
  virtual void end_turn(std::chrono::steady_clock::time_point /*now*/) {}

 protected:
  ~Pollable() = default;
};

/// Gives turns, round robin, to all the connections of one io_context that are awake. Those that
/// sleep are not in it and cost nothing.
class Poller {
 public:
  /// Requires that it is not in the poller already.
  void add(std::shared_ptr<Pollable> pollable) { next_round_.push_back(std::move(pollable)); }

  [[nodiscard]] bool empty() const { return position_ == round_.size() && next_round_.empty(); }
  void clear() { *this = {}; }

  /// From now on, a slice ends with the first turn that is not idle. All may write before that
  /// turn, and after it.
  void serve_one_at_a_time() { serves_one_at_a_time_ = true; }

  /// Returns when all sleep, or when it is time to let the io_context's sockets, timers and posted
  /// handlers have their turn. The next slice goes on where this one stopped.
  void run_slice();

  /// Gives each a turn in which it only writes.
  void let_all_write(std::chrono::steady_clock::time_point now);

 private:
  /// Whose turn it is. Requires that the poller is not empty.
  Pollable& next();
  /// Sets `now` to the time at which the turn ended.
  Pollable::Turn give_turn(std::chrono::steady_clock::time_point& now);

  std::vector<std::shared_ptr<Pollable>> round_;
  /// Those before it have had their turn in this round.
  std::size_t position_ = 0;
  std::vector<std::shared_ptr<Pollable>> next_round_;
  bool serves_one_at_a_time_ = false;
};

}  // namespace xipc
