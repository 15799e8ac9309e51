#pragma once

#include <optional>

#include "libxipc/finder/server.hh"

namespace xipc::finder {

struct CommandLine {
  ServerOptions server{};
  bool verbose = false;
  /// Set if the program has nothing more to do, having printed help or an error.
  std::optional<int> exit_status{};
};

/// Throws SetupError for an address that cannot be used.
CommandLine read_command_line(int argc, char** argv);

}  // namespace xipc::finder
