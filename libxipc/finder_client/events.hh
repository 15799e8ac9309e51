#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"

namespace xipc {

enum class FinderState : std::uint8_t {
  /// No finder has answered yet. Calls wait for one.
  connecting,
  /// Registered.
  ready,
  /// There is no finder. Open connections carry on, new resolutions fail with 200, and the router
  /// keeps looking.
  lost,
  /// The finder would not take the registration. The router can still call others.
  refused,
};

XIPC_API std::string_view describe(FinderState state);

/// A birth or a death. A watcher hears them alternately for each instance, a birth first.
struct TargetEvent {
  bool is_birth = false;
  std::string class_name{};
  std::string instance_name{};

  friend bool operator==(const TargetEvent&, const TargetEvent&) = default;
};

}  // namespace xipc
