#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace route_feed {

struct Options {
  std::string file;
  /// Names both the table in the RIB and this process's class.
  std::string protocol = "route_feed";
  std::optional<std::uint32_t> distance;
  std::string rib = "rib";
  std::string finder;
  bool check_only = false;
};

/// Returns an exit status if it printed help or an error, and the program should end.
std::optional<int> parse_options(int argc, char** argv, Options& options);

}  // namespace route_feed
