#pragma once

#include "adapter/xorp/headers.hh"

namespace xipc::adapter {

/// The family that this build of XORP listens on if XORP_PF is not set. The build generates it.
extern const char* const stock_family;

void log_to_xorp(LogLevel level, std::string_view line);

/// These log and unset each of XORP's variables that has a bad value.
void pass_over_bad_numbers();
void pass_over_bad_addresses();

/// What the environment asks for. As in XORP, it overrides the program, and a bad value in one of
/// XORP's variables is logged and passed over. Throws SetupError for one in a variable of ours.
RouterOptions options_for(const IPv4& finder_host, std::uint16_t finder_port);

/// Says that this program answers calls, as that class.
void note_service(std::string_view class_name);

/// Whether this program is a daemon that has not been told to end. One that has must not hang on a
/// peer that is stuck, and nor must a tool.
bool is_running_daemon();

/// The manager calls this before it starts any module.
void mark_children_as_modules();

/// Whether a manager under xipc_run has started this program. Its modules go on routing if it dies,
/// as most stock ones do: they hold each other's finder links open, and so never learn of it.
bool is_module();

}  // namespace xipc::adapter
