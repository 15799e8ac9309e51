#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "libxipc/engine/limits.hh"

namespace xipc::tools {

/// XORP's exit codes, which scripts test.
namespace exit_status {
constexpr int success = 0;
constexpr int no_finder = 1;
constexpr int refused_by_finder = 2;
constexpr int call_failed = 3;
/// Bad usage, bad syntax, a name that does not resolve, or no answer.
constexpr int other_failure = 255;
}  // namespace exit_status

struct Pacing {
  /// Below the library's limit on the calls that may wait for one target.
  static constexpr std::size_t widest_window = 10000;

  std::size_t window = 1;
  unsigned retries = 0;
  /// Zero is no limit.
  Duration wait = std::chrono::seconds(1);
  /// Whether calls are still sent after one has failed.
  bool keeps_going = false;
};

struct CallXrlOptions {
  /// Set if the program has nothing more to do, as after --help.
  std::optional<int> exit_status{};

  std::string finder{};
  Pacing pacing{};
  bool reads_files = false;
  bool follows_input = false;
  bool only_preprocesses = false;
  bool prints_json = false;
  /// XRLs, or files of them, where `-` is standard input.
  std::vector<std::string> inputs{};
};

/// Throws SetupError.
CallXrlOptions read_call_xrl_options(int argc, char** argv);

}  // namespace xipc::tools
