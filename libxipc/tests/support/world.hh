#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "finder/server.hh"
#include "libxipc/xipc.hh"

namespace xipc::test {

/// The values of XORP_PF for the built-in families, which are also their names on the wire.
inline const std::vector<std::string>& every_family() {
  static const std::vector<std::string> names{"unix", "stcp", "pipe", "shm", "inproc"};
  return names;
}

/// An io_context with a finder, a runtime folder and a log of its own. Declare it before the
/// routers that use it.
class World {
 public:
  explicit World(const Limits& finder_limits = {});
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  [[nodiscard]] boost::asio::io_context& io() const { return *io_; }
  [[nodiscard]] const std::string& runtime_dir() const { return runtime_dir_; }

  /// Options for a router in this world that listens on `families`.
  RouterOptions options(std::string families = "unix");

  void stop_finder() { finder_.reset(); }
  /// On the same port as before.
  void start_finder();

  /// Runs the io_context until `done`, and returns false if that takes too long.
  [[nodiscard]] bool run_until(const std::function<bool()>& done,
                               Duration patience = std::chrono::seconds(30));

  /// Starts an operation with a callback, and runs until that has its result. Throws if it hangs.
  template <typename Values = void, typename Start>
  Result<Values> await(Start start) {
    std::optional<Result<Values>> result;
    start([&result](Result<Values> outcome) { result.emplace(std::move(outcome)); });
    if (!run_until([&result] { return result.has_value(); })) {
      throw std::runtime_error("the operation never completed");
    }
    return std::move(*result);
  }

  /// Runs until the finder knows all of the router's methods. Throws if it refuses.
  void await_ready(Router& router);

  /// How many lines in the log of the routers and the finder hold `text`.
  [[nodiscard]] std::size_t logged(std::string_view text) const;

 private:
  LogSink log_sink();

  std::string runtime_dir_;
  std::vector<std::string> log_;
  Limits finder_limits_;
  FinderAddress finder_address_{.port = 0};
  std::unique_ptr<boost::asio::io_context> io_;
  std::optional<finder::Server> finder_;
};

}  // namespace xipc::test
