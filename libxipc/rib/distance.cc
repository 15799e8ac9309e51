#include "libxipc/rib/distance.hh"

#include <fmt/format.h>

namespace xipc {

Result<std::uint32_t> choose_distance(const Distances& known, const std::string& table,
                                      std::optional<std::uint32_t> wanted) {
  const std::string protocol = table.substr(0, table.find('/'));
  std::map<std::uint32_t, std::string> taken;
  std::optional<std::uint32_t> present;
  std::uint32_t first_choice = first_default_distance;
  for (const auto& [name, distance] : known) {
    if (name == table) {
      present = distance;
    } else {
      taken.emplace(distance, name);
      if (name == protocol) first_choice = distance;
    }
  }

  if (wanted) {
    if (!taken.contains(*wanted)) return *wanted;
    if (taken.at(*wanted) != protocol) {
      return command_failed(
          fmt::format("the distance {} belongs to the protocol {}; give another distance", *wanted,
                      excerpt(taken.at(*wanted))));
    }
  } else if (present && !taken.contains(*present)) {
    return *present;
  }
  for (std::uint32_t distance = first_choice; distance <= last_distance; ++distance) {
    if (!taken.contains(distance)) return distance;
  }
  return command_failed(fmt::format("every distance from {} to {} is taken; give a distance",
                                    first_choice, last_distance));
}

}  // namespace xipc
