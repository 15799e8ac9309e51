#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/engine/limits.hh"
#include "libxipc/wire/completion.hh"

namespace xipc {

/// The calls that a monitor has asked for. An empty list lets all pass.
struct CallFilter {
  [[nodiscard]] bool passes_method(std::string_view method) const {
    return methods.empty() || std::ranges::any_of(methods, [method](std::string_view part) {
             return method.find(part) != std::string_view::npos;
           });
  }

  [[nodiscard]] bool passes_peer(std::string_view peer) const {
    const std::string_view host = peer.substr(0, peer.rfind(':'));
    return peers.empty() || std::ranges::any_of(peers, [peer, host](std::string_view wanted) {
             return wanted == peer || wanted == host;
           });
  }

  /// Whether a call cannot be judged before it has ended.
  [[nodiscard]] bool needs_ending() const { return errors_only || least_duration > Duration{}; }

  [[nodiscard]] bool passes_ending(const Outcome& outcome, Duration took) const {
    return (!errors_only || outcome.error != nullptr) && took >= least_duration;
  }

  std::vector<std::string> methods{};
  std::vector<std::string> peers{};
  bool errors_only = false;
  Duration least_duration{};
};

}  // namespace xipc
