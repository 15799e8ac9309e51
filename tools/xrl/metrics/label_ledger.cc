#include "tools/xrl/metrics/label_ledger.hh"

#include "libxipc/base/error.hh"

namespace xipc::tools {

std::string label_value(std::string_view text) {
  constexpr std::size_t longest = 120;
  std::string value;
  for (const char c : printable(text.substr(0, longest))) {
    const bool needs_escape = c == '"' || c == '\\';
    if (value.size() + (needs_escape ? 2 : 1) > longest) break;
    if (needs_escape) value += '\\';
    value += c;
  }
  return value;
}

void LabelLedger::start_scrape(Time now) {
  now_ = now;
  const auto is_stale = [now](Time last_seen) { return now - last_seen > memory; };
  for (auto& [name, target] : targets_) {
    method_count_ -=
        std::erase_if(target.methods, [&](const auto& method) { return is_stale(method.second); });
  }
  std::erase_if(targets_, [&](const auto& target) { return is_stale(target.second.last_seen); });
}

bool LabelLedger::admit_target(const std::string& target) {
  if (targets_.size() >= most_targets && !targets_.contains(target)) return false;
  targets_[target].last_seen = now_;
  return true;
}

bool LabelLedger::admit_method(const std::string& target, const std::string& method) {
  auto& methods = targets_.at(target).methods;
  if (!methods.contains(method)) {
    if (methods.size() >= most_methods_of_target || method_count_ >= most_methods) return false;
    ++method_count_;
  }
  methods[method] = now_;
  return true;
}

}  // namespace xipc::tools
