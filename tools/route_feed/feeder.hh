#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "recheck_schedule.hh"
#include "rib_table.hh"

namespace route_feed {

/// The life of the process: wait for a RIB, feed it, hold the routes, and start over if it dies
/// or drops them.
class Feeder {
 public:
  Feeder(xipc::Router& router, const Options& options, std::span<const Route> routes,
         Report& report);

  /// `done` gets the exit status once the routes are withdrawn and the router has shut down.
  void start(std::function<void(int)> done);
  void stop();

 private:
  asio::awaitable<int> run();
  asio::awaitable<void> register_with_finder();
  asio::awaitable<void> confirm_registration();
  asio::awaitable<void> serve_ribs();
  asio::awaitable<void> wait_for_rib();
  asio::awaitable<void> wait_for_rib_status();
  asio::awaitable<bool> try_to_feed();
  asio::awaitable<void> hold_routes();
  asio::awaitable<bool> check_routes();
  asio::awaitable<void> withdraw();

  void take_event(const xipc::TargetEvent& event);
  void take_finder_state(xipc::FinderState state);
  [[nodiscard]] bool is_rib_alive() const;

  xipc::Router& router_;
  const Options& options_;
  std::span<const Route> routes_;
  Report& report_;

  /// The living instances, oldest first.
  std::vector<std::string> ribs_;
  RecheckSchedule rechecks_;
  /// Tells of a change to either of those.
  Wakeup news_;
  std::optional<RibTable> table_;
  asio::cancellation_signal stop_signal_;
  bool is_leaving_ = false;

  xipc::Subscription rib_watch_;
  xipc::Subscription finder_watch_;
  xipc::Subscription shutdown_requests_;
};

}  // namespace route_feed
