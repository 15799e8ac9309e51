#include "tools/signatures/suggestion.hh"

#include <algorithm>
#include <numeric>

#include "libxipc/base/letter_case.hh"

namespace xipc::tools {
namespace {

/// Nobody mistypes a name this long, and comparing one takes time.
constexpr std::size_t longest_name = 255;

/// The edits that turn one into the other, where swapping two neighbours is one edit.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    two_above.swap(above);
    above.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = from[i - 1] == to[j - 1] ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view typed, const std::vector<std::string>& names) {
  if (typed.empty() || typed.size() > longest_name) return "";
  const std::string wanted = lower_case(typed);
  const std::string* best = nullptr;
  std::size_t best_distance = 0;
  for (const std::string& name : names) {
    if (name.size() > longest_name) continue;
    const std::string candidate = lower_case(name);
    const std::size_t distance = edit_distance(wanted, candidate);
    const bool is_close = distance <= (wanted.size() + 1) / 3 ||
                          (wanted.size() >= 3 && candidate.find(wanted) != std::string::npos);
    if (is_close && (best == nullptr || distance < best_distance)) {
      best = &name;
      best_distance = distance;
    }
  }
  return best == nullptr ? "" : "; did you mean " + *best + "?";
}

}  // namespace xipc::tools
