#pragma once

#include <string_view>

#include "libxipc/base/api.hh"

namespace xipc {

struct Written {
  std::size_t bytes = 0;
  /// An errno value, or 0.
  int error = 0;
};

/// Stops when the reader has gone, or takes no more, at once or for a quarter of a second. It
/// raises no SIGPIPE.
XIPC_API Written write_until_stalled(int descriptor, std::string_view text, bool may_wait);

/// The same. False unless all was written.
inline bool write_unless_stalled(int descriptor, std::string_view text, bool may_wait) {
  return write_until_stalled(descriptor, text, may_wait).bytes == text.size();
}

/// Writes a line to standard error, in a way that its reader cannot turn against the process. If
/// the reader has gone, no SIGPIPE is raised. If it has stalled, one line waits a moment, and the
/// rest are dropped at once. The first line that gets through again says how many were.
XIPC_API void log_to_standard_error(std::string_view name, std::string_view line);

}  // namespace xipc
