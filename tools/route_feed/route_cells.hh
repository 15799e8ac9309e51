#pragma once

#include <string>

namespace route_feed {

/// The cells of a row that make a route. One that the row lacks is empty.
struct RouteCells {
  std::string prefix{};
  std::string nexthop{};
  std::string metric{};
  /// A netmask or a prefix length.
  std::string mask{};

  friend bool operator==(const RouteCells&, const RouteCells&) = default;
};

}  // namespace route_feed
