#include "libxipc/finder_client/events.hh"

#include <array>

namespace xipc {

std::string_view describe(FinderState state) {
  constexpr std::array<std::string_view, 4> names{"connecting", "ready", "lost", "refused"};
  return names.at(static_cast<std::size_t>(state));
}

}  // namespace xipc
