#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/module/module.hh"
#include "libxipc/rib/ip_route.hh"

namespace xipc {

struct RouteTableOptions {
  /// The table's name in the RIB. If it is empty, the module's class. A name such as "static/mine"
  /// makes a table of its own, whose distance is the first free one after that protocol's.
  std::string protocol{};
  /// From 1 to 254, and no other protocol's. By default the one that the RIB has for the name, or
  /// else the first free one from 201.
  std::optional<std::uint32_t> distance{};
  /// The RIB's class.
  std::string rib = "rib";
};

/// A table as it stands in the RIB.
struct OpenTable {
  std::uint32_t distance = 0;
  /// Rises each time that the table starts from empty, as after a restart of the RIB.
  std::uint64_t number = 0;
};

/// The routes that a module wants in the RIB. Add and remove them at any time. The table sends what
/// is needed, and keeps it so through link flaps and restarts of the RIB or the finder. It
/// withdraws them when the module stops, or when it is destroyed.
///
/// A module can have one. It serves redist4/0.1 and redist6/0.1, to learn the connected subnets.
class XIPC_API RouteTable {
 public:
  /// Throws SetupError, also for a name that one of XORP's daemons uses.
  explicit RouteTable(Module& module, RouteTableOptions options = {});
  RouteTable(const RouteTable&) = delete;
  RouteTable& operator=(const RouteTable&) = delete;
  ~RouteTable();

  /// It replaces any route to the same network.
  void add(const Ipv4Route& route);
  void add(const Ipv6Route& route);

  /// False if the table has no route to that network.
  bool remove(const Ipv4Net& network);
  bool remove(const Ipv6Net& network);

  [[nodiscard]] std::optional<RouteStatus<Ipv4>> find(const Ipv4Net& network) const;
  [[nodiscard]] std::optional<RouteStatus<Ipv6>> find(const Ipv6Net& network) const;

  /// In the order of their networks. For a page, give its size and the last network of the page
  /// before. Each call looks at every route.
  [[nodiscard]] std::vector<RouteStatus<Ipv4>> ipv4_routes(
      std::size_t most = SIZE_MAX, const std::optional<Ipv4Net>& after = {}) const;
  [[nodiscard]] std::vector<RouteStatus<Ipv6>> ipv6_routes(
      std::size_t most = SIZE_MAX, const std::optional<Ipv6Net>& after = {}) const;

  [[nodiscard]] RouteCounts counts() const;

  /// Fails, with the reason, while the table is not open. That is a 102 if the RIB will not have
  /// it, as when its distance is taken, and a 230 once the RIB has confirmed its withdrawal. Until
  /// then it is tried again.
  [[nodiscard]] Result<OpenTable> state() const;

  /// Runs from the event loop, soon after a route's status or the table's state may have changed.
  Subscription on_change(UniqueFunction<void()> callback);

 private:
  class Core;
  std::shared_ptr<Core> core_;
};

}  // namespace xipc
