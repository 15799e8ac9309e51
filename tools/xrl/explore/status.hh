#pragma once

#include <string>
#include <vector>

#include "tools/common/json.hh"
#include "tools/xrl/explorer.hh"

namespace xipc::tools {

/// A target and how it is, in words.
struct Standing {
  TargetInfo target;
  /// Empty if it was not asked for, or the target has no get_status.
  std::string status{};
  std::string reason{};
  bool has_answered = false;

  [[nodiscard]] bool is_ready() const { return status == describe(ProcessStatus::ready); }
};

/// The targets that the command line names, or all. Only the finder is asked.
std::vector<Standing> chosen_targets(Explorer& explorer);

/// Calls a method that has no arguments on each of these targets.
std::vector<Result<Args>> ask_each(const std::vector<Standing*>& rows, std::string_view method,
                                   const XrlOptions& options);

/// Asks each target that is enabled.
void ask_for_status(std::vector<Standing>& rows, const XrlOptions& options);

json::array to_json(const std::vector<Standing>& rows);

}  // namespace xipc::tools
