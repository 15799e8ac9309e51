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

 protected:
  ~Pollable() = default;
};

/// Gives turns, round robin, to all the connections of one io_context that are awake. Those that
/// sleep are not in it and cost nothing.
class Poller {
 public:
  /// Requires that it is not in the poller already.
  void add(std::shared_ptr<Pollable> pollable) { awake_.push_back(std::move(pollable)); }

  [[nodiscard]] bool empty() const { return awake_.empty(); }
  void clear() { awake_.clear(); }

  /// Returns when all sleep, or when it is time to let the io_context's sockets, timers and posted
  /// handlers have their turn.
  void run_slice();

 private:
  bool run_round(std::chrono::steady_clock::time_point now);

  std::vector<std::shared_ptr<Pollable>> awake_;
};

}  // namespace xipc
