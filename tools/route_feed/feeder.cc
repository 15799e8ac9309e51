#include "feeder.hh"

#include <fmt/format.h>

namespace route_feed {
namespace {

using Clock = std::chrono::steady_clock;

/// A table cannot be shared with one of XORP's daemons. RIPng's is "rip".
std::string table_name(const std::string& protocol, bool has_ipv6, Report& report) {
  const bool is_a_daemons = protocol == "static" || protocol == "ospf" || protocol == "olsr" ||
                            (protocol == "rip" && has_ipv6);
  if (!is_a_daemons) return protocol;
  report.note(fmt::format("the table {0} is for a daemon of XORP's, so the routes go into {0}/feed",
                          protocol));
  return protocol + "/feed";
}

}  // namespace

Feeder::Feeder(xipc::Module& module, const Options& options, RouteFile file, Report& report)
    : module_(module),
      options_(options),
      report_(report),
      table_(module, {.protocol = table_name(options.protocol, !file.ipv6.empty(), report),
                      .distance = options.distance,
                      .rib = options.rib}),
      ipv4_lines_(hand_over(std::move(file.ipv4))),
      ipv6_lines_(hand_over(std::move(file.ipv6))),
      wait_timer_(module.router().context()) {
  report_long_waits();
  module.router().set_status(xipc::ProcessStatus::not_ready, "Waiting for the RIB");
  subscriptions_.push_back(table_.on_change([this] { take_change(); }));
  subscriptions_.push_back(
      module.router().on_finder_state([this](auto state) { take_finder_state(state); }));
  subscriptions_.push_back(module.on_stop([this] { is_stopping_ = true; }));
  subscriptions_.push_back(module.on_stopped([this] {
    if (table_number_ == 0) return;
    if (const auto table = table_.state();
        !table && table.error().code == xipc::ErrorCode::aborted) {
      report_.result("Withdrew the routes");
    } else {
      report_.note("could not withdraw the routes; the RIB drops them when it hears of our end");
    }
  }));
}

template <typename A>
Feeder::Lines<A> Feeder::hand_over(Routes<A> routes) {
  Lines<A> lines;
  lines.reserve(routes.size());
  // The memory of the list is freed as that of the table grows.
  for (; !routes.empty(); routes.pop_front()) {
    table_.add(routes.front().route);
    lines.emplace_back(routes.front().route.network, routes.front().line);
  }
  return lines;
}

void Feeder::report_long_waits() {
  wait_timer_.expires_after(std::chrono::seconds(1));
  wait_timer_.async_wait([this](const boost::system::error_code& cancelled) {
    if (cancelled || is_stopping_ || table_number_ != 0) return;
    report_.note(has_registered_ ? "waiting for the target " + options_.rib + " to be ready"
                                 : "waiting for the finder");
    report_long_waits();
  });
}

void Feeder::take_finder_state(xipc::FinderState state) {
  has_registered_ |= state == xipc::FinderState::ready;
  if (state != xipc::FinderState::refused) return;
  if (!has_registered_) {
    return give_up(fmt::format("cannot register as {}; if one is running, give another --protocol",
                               options_.protocol));
  }
  report_.note(fmt::format("cannot register again as {}; waiting for the name to be free",
                           options_.protocol));
}

void Feeder::take_change() {
  if (is_stopping_) return;
  const auto table = table_.state();
  if (!table) {
    module_.router().set_status(xipc::ProcessStatus::not_ready, "Waiting for the RIB");
    if (table_number_ != 0) return report_.note(table.error().note);
    if (table.error().code == xipc::ErrorCode::command_failed) give_up(table.error().note);
    return;
  }
  if (std::exchange(table_number_, table->number) != table->number) {
    module_.router().set_status(xipc::ProcessStatus::not_ready, "Adding the routes");
    feeding_since_ = Clock::now();
  }
  const xipc::RouteCounts counts = table_.counts();
  if (counts.waiting != 0) {
    if (feeding_since_) report_.progress(counts.total() - counts.waiting, counts.total());
    return;
  }
  module_.router().set_status(xipc::ProcessStatus::ready,
                              fmt::format("Holding {} routes", counts.in_rib));
  if (feeding_since_) {
    report_feeding(*table, counts);
  } else if (counts.in_rib != routes_held_) {
    report_.note(fmt::format("a link has changed: {} routes are in the RIB, and {} wait for one",
                             counts.in_rib, counts.unreachable));
  }
  routes_held_ = counts.in_rib;
}

void Feeder::report_feeding(const xipc::OpenTable& table, const xipc::RouteCounts& counts) {
  const std::chrono::duration<double> time =
      Clock::now() - std::exchange(feeding_since_, std::nullopt).value_or(Clock::now());
  const std::size_t missing = counts.total() - counts.in_rib;
  if (missing != 0) {
    report_missing(ipv4_lines_);
    report_missing(ipv6_lines_);
  }
  report_.result(fmt::format(
      "Added {} routes in {:.3f} s ({:.0f} routes/s); {} refused; distance {}", counts.in_rib,
      time.count(), static_cast<double>(counts.in_rib) / time.count(), missing, table.distance));
}

template <typename A>
void Feeder::report_missing(const Lines<A>& lines) {
  for (const auto& [network, line] : lines) {
    const auto status = table_.find(network);
    if (status && status->state != xipc::RouteState::in_rib) report_.bad_line(line, status->text);
  }
}

void Feeder::give_up(std::string_view reason) {
  report_.note(reason);
  is_stopping_ = true;
  module_.stop(1);
}

}  // namespace route_feed
