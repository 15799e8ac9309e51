#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "libxipc/engine/limits.hh"

namespace xipc::tools {

enum class Command : std::uint8_t {
  list,
  describe,
  call,
  watch,
  ping,
  stats,
  top,
  monitor,
  capture,
  health,
  metrics,
  keygen,
  complete
};

/// Which calls are watched. An empty list lets all pass.
struct FilterOptions {
  std::vector<std::string> methods{};
  std::vector<std::string> peers{};
  bool errors_only = false;
  Duration least_duration{};
};

struct XrlOptions {
  /// Set if the program has nothing more to do, as after --help.
  std::optional<int> exit_status{};

  Command command = Command::list;
  std::string finder{};
  Duration wait{};
  bool prints_json = false;
  std::vector<std::string> xrls_paths{};

  std::string target{};
  std::string method{};
  /// The arguments of a call, or the names that a command is limited to.
  std::vector<std::string> words{};

  bool prints_table = false;
  bool skips_status = false;
  bool shows_unused = false;
  /// Of calls or of refreshes. Zero is no limit.
  std::size_t count = 0;
  Duration interval{};
  std::optional<std::string> listen_address{};
  FilterOptions filter{};
  std::string output_path{};
};

/// Whether --json is on a command line, which may be too wrong to be read.
bool mentions_json(int argc, char** argv);

/// Throws SetupError.
XrlOptions read_xrl_options(int argc, char** argv);

}  // namespace xipc::tools
