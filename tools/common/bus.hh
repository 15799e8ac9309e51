#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "libxipc/router/router.hh"

namespace xipc::tools {

using Clock = std::chrono::steady_clock;

/// A router with an event loop of its own, for a program that is written as a sequence of steps.
/// Callbacks run only inside the functions that wait.
class Bus {
 public:
  /// Throws SetupError.
  Bus(std::string_view class_name, RouterOptions options);
  Bus(const Bus&) = delete;
  Bus& operator=(const Bus&) = delete;
  ~Bus();

  [[nodiscard]] Router& router() { return router_; }

  /// Waits for the finder. Zero is no limit but the router's own.
  Result<void> connect(Duration timeout = {});

  /// Makes one call and waits for its end.
  Result<Args> call(const Xrl& xrl, Duration timeout);

  /// Makes the calls together, and returns their results in the same order.
  std::vector<Result<Args>> call_all(const std::vector<Xrl>& xrls, Duration timeout);

  /// False if `timeout` passed first. Zero is no limit.
  bool run_until(const std::function<bool()>& is_done, Duration timeout = {});

  /// Runs what is ready, without waiting.
  void poll();

  /// Returns early if the program is interrupted.
  void pause(Duration time);

  /// From now on SIGINT, SIGTERM and SIGHUP set is_interrupted() and do not end the process.
  /// No reader of the output can then hold the program up, and if that of standard output leaves,
  /// the functions that wait throw std::system_error.
  void catch_signals();
  [[nodiscard]] bool is_interrupted() const;

  /// Runs the event loop until standard output has taken all that was written. Once the program is
  /// interrupted, it throws std::system_error if the reader takes nothing for a second.
  void drain_output();

 private:
  struct Loop;

  std::unique_ptr<Loop> loop_;
  Router router_;
};

}  // namespace xipc::tools
