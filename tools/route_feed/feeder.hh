#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include "libxipc/route_table.hh"
#include "options.hh"
#include "report.hh"
#include "route_file.hh"

namespace route_feed {

/// Puts a file's routes in a RouteTable, and reports what becomes of them.
class Feeder {
 public:
  Feeder(xipc::Module& module, const Options& options, RouteFile file, Report& report);

 private:
  /// The table has the rest of each route.
  template <typename A>
  using Lines = std::vector<std::pair<xipc::Prefix<A>, std::uint32_t>>;

  template <typename A>
  Lines<A> hand_over(Routes<A> routes);
  template <typename A>
  void report_missing(const Lines<A>& lines);

  void report_long_waits();
  void take_finder_state(xipc::FinderState state);
  void take_change();
  void report_feeding(const xipc::OpenTable& table, const xipc::RouteCounts& counts);
  void give_up(std::string_view reason);

  xipc::Module& module_;
  const Options& options_;
  Report& report_;
  xipc::RouteTable table_;
  Lines<xipc::Ipv4> ipv4_lines_;
  Lines<xipc::Ipv6> ipv6_lines_;

  bool has_registered_ = false;
  bool is_stopping_ = false;
  std::uint64_t table_number_ = 0;
  /// Set until the routes of that table have all been answered.
  std::optional<std::chrono::steady_clock::time_point> feeding_since_;
  std::size_t routes_held_ = 0;
  boost::asio::steady_timer wait_timer_;
  std::vector<xipc::Subscription> subscriptions_;
};

}  // namespace route_feed
