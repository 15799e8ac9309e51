#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/xipc.hh"

namespace xipc {

namespace finder {
class Server;
}  // namespace finder

/// For tests: an io_context with a finder, a runtime folder, a key and a log of its own. It takes a
/// free port on loopback and reads no variable, so any number can run at once, and beside a real
/// router.
///
/// Declare it before the routers that use it. Nothing happens except inside run_until() and the
/// functions that await. It suits any test framework.
class XIPC_API Testbed {
 public:
  explicit Testbed(const Limits& finder_limits = {});
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;
  ~Testbed();

  [[nodiscard]] boost::asio::io_context& io() const { return *io_; }
  [[nodiscard]] const std::string& runtime_dir() const { return runtime_dir_; }

  /// Options for a router on this testbed that listens on `families`.
  RouterOptions options(std::string families = "unix");

  void stop_finder();
  /// On the same port as before. A finder that is running is stopped first.
  void start_finder();

  /// Runs the io_context until `done`, and returns false if that takes too long.
  [[nodiscard]] bool run_until(const std::function<bool()>& done,
                               Duration patience = std::chrono::seconds(30));

  /// Runs `start(callback)`, and then the io_context until that callback has its result. Throws if
  /// it gets none.
  template <typename Values = void, typename Start>
  Result<Values> await(Start start) {
    const auto result = std::make_shared<std::optional<Result<Values>>>();
    start([result](Result<Values> outcome) { result->emplace(std::move(outcome)); });
    if (!run_until([&result] { return result->has_value(); })) {
      throw std::runtime_error("the operation never completed");
    }
    return std::move(**result);
  }

  /// Runs until the finder knows all of the router's methods. Throws if it refuses.
  void await_ready(Router& router);

  /// What the routers and the finder have logged.
  [[nodiscard]] const std::vector<std::string>& log() const { return log_; }

  /// How many of those lines hold `text`.
  [[nodiscard]] std::size_t logged(std::string_view text) const;

 private:
  LogSink log_sink();

  std::string runtime_dir_;
  std::string key_file_;
  std::vector<std::string> log_;
  Limits finder_limits_;
  FinderAddress finder_address_{.port = 0};
  std::unique_ptr<boost::asio::io_context> io_;
  std::unique_ptr<finder::Server> finder_;
};

}  // namespace xipc
