#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <deque>
#include <iosfwd>
#include "libxipc/rib/ip_route.hh"

namespace route_feed {

struct BadLine {
  std::size_t line = 0;
  std::string reason;
};

template <typename A>
struct RouteOnLine {
  xipc::IpRoute<A> route;
  /// Counted from 1.
  std::uint32_t line = 0;
};

/// In the file's order, each prefix once.
template <typename A>
using Routes = std::deque<RouteOnLine<A>>;

struct RouteFile {
  Routes<xipc::Ipv4> ipv4;
  Routes<xipc::Ipv6> ipv6;
  std::vector<BadLine> bad_lines;
  /// What the user should know, though it is no fault: what was skipped or left at its default.
  std::vector<std::string> notes;
};

/// Takes what read_text() returns. A line that is not a route, a header, a title above the header,
/// a comment or blank is a bad line.
RouteFile parse_routes(std::string_view text);

/// Each as `prefix nexthop metric`, in the file's order.
void print_routes(const RouteFile& file, std::ostream& out);

}  // namespace route_feed
