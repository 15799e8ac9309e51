#pragma once

// Routes as other programs list them: `ip route` and `bgpdump -m`.

#include <cstddef>
#include <optional>
#include <string_view>

#include "libxipc/base/result.hh"
#include "route.hh"

namespace route_feed {

struct ListedRoute {
  /// The next hop is "-" if the route has none, and the first if it has several.
  xipc::Result<RouteCells> cells;
  /// The bytes of text that it took, without its last line end.
  std::size_t size = 0;
  std::size_t nexthops = 1;
  /// A dump has a path from each peer, so a prefix that comes again is no mistake.
  bool is_bgp_path = false;
};

/// The route that `text` starts with, or nothing if it is in neither program's form.
std::optional<ListedRoute> read_listed_route(std::string_view text);

}  // namespace route_feed
