#include "libxipc/rib/route_table.hh"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "libxipc/rib/route_table_core.hh"

namespace xipc {
namespace {

/// The RIB empties a whole table when any one of its users leaves, so none can be shared.
bool is_table_of_xorps(std::string_view table, std::string_view own_class) {
  constexpr std::array always{"connected", "ebgp", "ibgp", "static", "ospf", "olsr"};
  // The finder keeps us apart from a daemon whose class is its table's name, if that is ours too.
  constexpr std::array named_as_class{"rip", "fib2mrib"};
  return std::ranges::count(always, table) != 0 ||
         (std::ranges::count(named_as_class, table) != 0 && table != own_class);
}

RouteTableOptions checked(RouteTableOptions options, const std::string& own_class) {
  if (options.protocol.empty()) options.protocol = own_class;
  if (own_class == "fea") throw SetupError("XORP's RIB exits when a process of the class fea ends");
  if (is_table_of_xorps(options.protocol, own_class)) {
    throw SetupError(fmt::format("XORP keeps the table {0} for itself; use a name such as {0}/mine",
                                 options.protocol));
  }
  if (options.distance && (*options.distance == 0 || *options.distance > last_distance)) {
    throw SetupError(fmt::format("a table's distance must be from 1 to {}", last_distance));
  }
  return options;
}

template <typename A>
void override_status(RouteStatus<A>& status, const std::optional<RouteStatus<A>>& common) {
  if (common) status = {status.route, common->state, common->text};
}

template <typename A>
std::optional<RouteStatus<A>> find_route(auto& core, const Prefix<A>& network) {
  auto status = core.template family<A>().ledger().find(network);
  if (status) override_status(*status, core.template common_status<A>());
  return status;
}

template <typename A>
auto list_routes(auto& core, std::size_t most, const std::optional<Prefix<A>>& after) {
  auto routes = core.template family<A>().ledger().list(most, after);
  const auto common = core.template common_status<A>();
  for (RouteStatus<A>& status : routes) override_status(status, common);
  return routes;
}

template <typename A>
void add_counts(RouteCounts& sum, auto& core) {
  const RouteCounts& own = core.template family<A>().ledger().counts();
  if (const auto common = core.template common_status<A>()) {
    (common->state == RouteState::refused ? sum.refused : sum.waiting) += own.total();
    return;
  }
  sum = {sum.in_rib + own.in_rib, sum.waiting + own.waiting, sum.unreachable + own.unreachable,
         sum.refused + own.refused};
}

}  // namespace

RouteTable::RouteTable(Module& module, RouteTableOptions options)
    : core_(std::make_shared<Core>(module,
                                   checked(std::move(options), module.router().class_name()))) {}

RouteTable::~RouteTable() { core_->close(); }

void RouteTable::add(const Ipv4Route& route) {
  core_->family<Ipv4>().ledger().add(route);
  core_->note_change();
}

void RouteTable::add(const Ipv6Route& route) {
  core_->family<Ipv6>().ledger().add(route);
  core_->note_change();
}

bool RouteTable::remove(const Ipv4Net& network) {
  core_->note_change();
  return core_->family<Ipv4>().ledger().remove(network);
}

bool RouteTable::remove(const Ipv6Net& network) {
  core_->note_change();
  return core_->family<Ipv6>().ledger().remove(network);
}

std::optional<RouteStatus<Ipv4>> RouteTable::find(const Ipv4Net& network) const {
  return find_route(*core_, network);
}

std::optional<RouteStatus<Ipv6>> RouteTable::find(const Ipv6Net& network) const {
  return find_route(*core_, network);
}

std::vector<RouteStatus<Ipv4>> RouteTable::ipv4_routes(std::size_t most,
                                                       const std::optional<Ipv4Net>& after) const {
  return list_routes(*core_, most, after);
}

std::vector<RouteStatus<Ipv6>> RouteTable::ipv6_routes(std::size_t most,
                                                       const std::optional<Ipv6Net>& after) const {
  return list_routes(*core_, most, after);
}

RouteCounts RouteTable::counts() const {
  RouteCounts sum;
  add_counts<Ipv4>(sum, *core_);
  add_counts<Ipv6>(sum, *core_);
  return sum;
}

Result<OpenTable> RouteTable::state() const { return core_->state(); }

Subscription RouteTable::on_change(UniqueFunction<void()> callback) {
  return core_->on_change(std::move(callback));
}

}  // namespace xipc
