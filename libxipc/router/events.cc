#include "libxipc/router/events.hh"

#include <array>

namespace xipc {

std::string_view describe(FinderState state) {
  constexpr std::array<std::string_view, 4> names{"connecting", "ready", "lost", "refused"};
  return names.at(static_cast<std::size_t>(state));
}

std::string_view describe(ProcessStatus status) {
  constexpr std::array<std::string_view, 7> names{"none",          "starting", "not ready", "ready",
                                                  "shutting down", "failed",   "done"};
  // The number may have come from a peer.
  const auto index = static_cast<std::size_t>(status);
  return index < names.size() ? names[index] : "unknown";
}

}  // namespace xipc
