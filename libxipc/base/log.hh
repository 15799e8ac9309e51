#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/base/duration.hh"

namespace xipc {

enum class LogLevel : std::uint8_t { trace, info, warning };

/// Receives one line of printable ASCII, with no line end, on the router's thread. It must not
/// throw, and must not call or destroy the router.
using LogSink = std::function<void(LogLevel, std::string_view)>;

/// Escapes what is logged, and keeps a peer from flooding the log.
class XIPC_API Logger {
 public:
  /// With no sink, lines go to standard error after `name`.
  Logger(std::string name, LogSink sink);

  void log(LogLevel level, std::string_view message) const;

  /// Logs at most one line for each topic in ten seconds, and then how many it left out. The topic
  /// must be a literal.
  void warn(std::string_view topic, std::string_view message);

  void tick(Duration elapsed);

 private:
  struct Hush {
    std::string_view topic;
    Duration left;
    std::uint64_t skipped = 0;
  };

  std::string name_;
  LogSink sink_;
  std::vector<Hush> hushed_;
};

}  // namespace xipc
