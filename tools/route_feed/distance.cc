#include "distance.hh"

#include <fmt/format.h>

#include <map>
#include <stdexcept>

#include "libxipc/base/error.hh"

namespace route_feed {

std::uint32_t choose_distance(const std::vector<ProtocolDistance>& known, const std::string& table,
                              const std::string& protocol, std::optional<std::uint32_t> wanted) {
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
      throw std::runtime_error(
          fmt::format("the distance {} belongs to the protocol {}; give another --distance",
                      *wanted, xipc::excerpt(taken.at(*wanted))));
    }
  } else if (present && !taken.contains(*present)) {
    return *present;
  }
  for (std::uint32_t distance = first_choice; distance <= last_distance; ++distance) {
    if (!taken.contains(distance)) return distance;
  }
  throw std::runtime_error(fmt::format("every distance from {} to {} is taken; give a --distance",
                                       first_choice, last_distance));
}

}  // namespace route_feed
