#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "route.hh"

namespace route_feed {

struct BadLine {
  std::size_t line = 0;
  std::string reason;
};

struct RouteFile {
  /// In the file's order, each prefix once.
  std::vector<Route> routes;
  std::vector<BadLine> bad_lines;
  /// What the user should know, though it is no fault: what was skipped or left at its default.
  std::vector<std::string> notes;
};

/// Takes what read_text() returns. A line that is not a route, a header, a title above the header,
/// a comment or blank is a bad line.
RouteFile parse_routes(std::string_view text);

/// `prefix nexthop metric`, as a file would have it.
std::string to_string(const Route& route);

}  // namespace route_feed
