#pragma once

#include "adapter/bridge/loop_share.hh"
#include "adapter/xorp/headers.hh"

namespace xipc::adapter {

inline constexpr const char* shutdown_method = "common/0.1/shutdown";

/// Runs one of a daemon's handlers. Arguments that its stub cannot read get a 101. Any other
/// exception gets a 102, and leaves XORP's event loop as it would have done. `loop` must outlive
/// every call.
Handler daemon_handler(const XrlCmdEntry& entry, LoopShare& loop);

}  // namespace xipc::adapter
