// xrl list

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "libxipc/base/letter_case.hh"
#include "tools/common/json.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/explore/status.hh"
#include "tools/xrl/table.hh"

namespace xipc::tools {
namespace {

std::string as_table(const std::vector<Standing>& rows) {
  const auto or_dash = [](const std::string& text) { return text.empty() ? "-" : text; };
  Table table({"CLASS", "STATUS", "FAMILIES", "INSTANCE", "REASON"});
  for (const auto& [target, status, reason, has_answered] : rows) {
    table.add({or_dash(target.class_name), or_dash(status),
               or_dash(fmt::format("{}", fmt::join(target.families, ","))), target.instance,
               lower_case(reason) == status ? "" : reason});
  }
  return table.text();
}

}  // namespace

void run_list(const XrlOptions& options) {
  Explorer explorer(options);
  std::vector<Standing> rows = chosen_targets(explorer);
  // This fails, with a suggestion, for a name that matches nothing.
  if (rows.empty()) explorer.find_target(options.words.front());
  if (!options.skips_status) ask_for_status(rows, options);
  write_output(options.prints_json ? json_line(to_json(rows)) : as_table(rows));
}

}  // namespace xipc::tools
