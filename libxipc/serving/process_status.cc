#include "libxipc/serving/process_status.hh"

#include <array>

namespace xipc {

std::string_view describe(ProcessStatus status) {
  constexpr std::array<std::string_view, 7> names{"none",          "starting", "not ready", "ready",
                                                  "shutting down", "failed",   "done"};
  // The number may have come from a peer.
  const auto index = static_cast<std::size_t>(status);
  return index < names.size() ? names[index] : "unknown";
}

}  // namespace xipc
