#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "libxipc/wire/address.hh"

namespace xipc {

/// Use it as Ipv4Route or Ipv6Route.
template <typename A>
struct IpRoute {
  Prefix<A> network{};
  /// The RIB takes only one that lies on a connected subnet.
  A next_hop{};
  std::uint32_t metric = 1;

  friend bool operator==(const IpRoute&, const IpRoute&) = default;
};

using Ipv4Route = IpRoute<Ipv4>;
using Ipv6Route = IpRoute<Ipv6>;

enum class RouteState : std::uint8_t {
  /// The RIB has it, though another protocol's route may be preferred.
  in_rib,
  /// It is on its way, or there is no RIB to send it to.
  waiting,
  /// No connected subnet holds its next hop. It goes in when one does.
  unreachable,
  /// It is tried again when its subnet changes, or it is added again.
  refused,
};

template <typename A>
struct RouteStatus {
  IpRoute<A> route{};
  RouteState state = RouteState::waiting;
  /// The state for people, such as "in the RIB", with any cause. It is safe to print.
  std::string text{};
};

/// How many routes are in each state.
struct RouteCounts {
  std::size_t in_rib = 0;
  std::size_t waiting = 0;
  std::size_t unreachable = 0;
  std::size_t refused = 0;

  [[nodiscard]] std::size_t total() const { return in_rib + waiting + unreachable + refused; }

  friend bool operator==(const RouteCounts&, const RouteCounts&) = default;
};

}  // namespace xipc
