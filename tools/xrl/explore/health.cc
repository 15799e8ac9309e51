// xrl health

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "interfaces/messages/xipc_health_xif.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/explore/status.hh"

namespace xipc::tools {
namespace {

using GetVitals = xif::xipc_health_v0_1::GetVitalsMethod;

/// A feed to a target that has gone is no fault: it was stopped, or is missed by itself.
void note_broken_feeds(Standing& row, const GetVitals::Reply& vitals, Explorer& explorer) {
  const std::size_t feeds = std::min(vitals.feed_targets.size(), vitals.feed_errors.size());
  if (feeds == 0) return;
  const std::vector<TargetInfo> living = explorer.targets();
  std::vector<std::string> faults;
  for (std::size_t i = 0; i < feeds; ++i) {
    const std::string& name = vitals.feed_targets[i];
    if (std::ranges::any_of(living, [&](const auto& target) { return target.is_among({name}); })) {
      faults.push_back(fmt::format("no routes go to {} since {}", name, vitals.feed_errors[i]));
    }
  }
  if (faults.empty()) return;
  row.status = "broken feed";
  row.reason = fmt::to_string(fmt::join(faults, "; "));
}

/// Returns the modules that a router manager among the targets expects to be running.
std::vector<std::string> ask_for_vitals(std::vector<Standing>& rows, Explorer& explorer) {
  std::vector<Standing*> asked;
  for (Standing& row : rows) {
    const std::string& instance = row.target.instance;
    if (row.has_answered && instance != "finder" && !explorer.lacks(instance, GetVitals::name)) {
      asked.push_back(&row);
    }
  }
  const auto replies = ask_each(asked, GetVitals::name, explorer.options());
  std::vector<std::string> modules;
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (const auto vitals = reply_to<GetVitals>(replies[i])) {
      modules.insert(modules.end(), vitals->modules.begin(), vitals->modules.end());
      note_broken_feeds(*asked[i], *vitals, explorer);
    }
  }
  return modules;
}

/// XORP's FEA registers its multicast parts whether or not the router uses them.
void drop_idle(std::vector<Standing>& rows, const std::vector<std::string>& wanted) {
  std::erase_if(rows, [&wanted](const Standing& row) {
    const bool is_wanted = !wanted.empty() && row.target.is_among(wanted);
    return row.target.is_among({"MFEA_4", "MFEA_6"}) && row.has_answered && !row.is_ready() &&
           row.status != describe(ProcessStatus::failed) && !is_wanted;
  });
}

/// A tool that ended between the listing and the question is no fault of the router's.
void drop_departed(std::vector<Standing>& rows, Explorer& explorer) {
  if (std::ranges::all_of(rows, &Standing::is_ready)) return;
  std::set<std::string> living;
  for (const TargetInfo& target : explorer.targets()) living.insert(target.instance);
  std::erase_if(rows, [&](const Standing& row) { return !living.contains(row.target.instance); });
}

void add_missing(std::vector<Standing>& rows, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const auto has_name = [&](const Standing& row) { return row.target.is_among({name}); };
    if (std::ranges::none_of(rows, has_name)) {
      rows.push_back({TargetInfo::stand_in(name), "not registered"});
    }
  }
}

std::string fault_line(const Standing& row) {
  const auto& [target, status, reason, has_answered] = row;
  const std::string& name = target.instance.empty() ? target.class_name : target.instance;
  const std::string line =
      status.empty() ? name + ": it has no common/0.1/get_status"
                     : fmt::format("{}: {}{}{}", name, status, reason.empty() ? "" : ": ", reason);
  return printable(line) + '\n';
}

}  // namespace

bool run_health(const XrlOptions& options) {
  Explorer explorer(options);
  std::vector<Standing> rows = chosen_targets(explorer);
  ask_for_status(rows, options);
  const std::vector<std::string> modules = ask_for_vitals(rows, explorer);
  const std::vector<std::string>& wanted = options.words.empty() ? modules : options.words;
  drop_idle(rows, wanted);
  drop_departed(rows, explorer);
  add_missing(rows, wanted);

  const bool is_healthy = std::ranges::all_of(rows, &Standing::is_ready);
  const std::string summary =
      fmt::format("targets that are ready: {} of {}",
                  std::ranges::count_if(rows, &Standing::is_ready), rows.size());
  if (options.prints_json) {
    json::object report{{"ok", is_healthy}, {"targets", to_json(rows)}};
    if (!is_healthy) report["error"] = to_json(command_failed(summary));
    write_output(json_line(std::move(report)));
  } else {
    for (const Standing& row : rows) {
      if (!row.is_ready()) write_output(fault_line(row));
    }
    write_output(summary + '\n');
  }
  return is_healthy;
}

}  // namespace xipc::tools
