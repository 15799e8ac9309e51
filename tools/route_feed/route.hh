#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "libxipc/wire/address.hh"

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

template <typename Address>
struct Path {
  xipc::Prefix<Address> network;
  Address nexthop;
};

struct Route {
  std::variant<Path<xipc::Ipv4>, Path<xipc::Ipv6>> path;
  std::uint32_t metric = 1;
  /// Where the file has it, counted from 1.
  std::size_t line = 0;

  [[nodiscard]] bool is_ipv6() const { return std::holds_alternative<Path<xipc::Ipv6>>(path); }
};

}  // namespace route_feed
