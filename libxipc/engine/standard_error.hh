#pragma once

#include <string_view>

namespace xipc {

/// Writes a line to standard error, in a way that its reader cannot turn against the process. If
/// the reader has gone, no SIGPIPE is raised. If it has stalled, one line waits a moment, and the
/// rest are dropped at once. The first line that gets through again says how many were.
void log_to_standard_error(std::string_view name, std::string_view line);

}  // namespace xipc
