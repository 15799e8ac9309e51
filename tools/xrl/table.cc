#include "tools/xrl/table.hh"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "libxipc/wire/error.hh"

namespace xipc::tools {
namespace {

constexpr std::string_view gap = "  ";
constexpr std::string_view ellipsis = "..";
constexpr std::size_t narrowest_text = 8;

std::string shortened(const std::string& cell, std::size_t width) {
  if (cell.size() <= width) return cell;
  const std::size_t head = (width - ellipsis.size()) / 3;
  const std::size_t tail = width - ellipsis.size() - head;
  return fmt::format("{}{}{}", cell.substr(0, head), ellipsis, cell.substr(cell.size() - tail));
}

}  // namespace

Table::Table(const std::vector<std::string>& headings, std::size_t first_number)
    : first_number_(std::min(first_number, headings.size())) {
  add(headings);
}

void Table::add(const std::vector<std::string>& cells) {
  auto& row = rows_.emplace_back();
  for (const std::string& cell : cells) row.push_back(printable(cell));
}

std::vector<std::size_t> Table::column_widths(std::size_t width) const {
  std::vector<std::size_t> widths(rows_.front().size());
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::max(widths[i], row.at(i).size());
    }
  }
  const std::span text_widths = std::span(widths).first(first_number_);
  std::size_t total = std::reduce(widths.begin(), widths.end(), gap.size() * (widths.size() - 1));
  for (; total > width && !text_widths.empty(); --total) {
    std::size_t& widest = *std::ranges::max_element(text_widths);
    if (widest <= narrowest_text) break;
    --widest;
  }
  // Part of a number would be a wrong number.
  for (; total > width && widths.size() > 1; widths.pop_back()) total -= gap.size() + widths.back();
  return widths;
}

std::vector<std::string> Table::lines(std::size_t width) const {
  const std::vector<std::size_t> widths = column_widths(width);
  std::vector<std::string> lines;
  for (const auto& row : rows_) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < widths.size(); ++i) {
      line += i < first_number_ ? fmt::format("{:<{}}", shortened(row[i], widths[i]), widths[i])
                                : fmt::format("{:>{}}", row[i], widths[i]);
      line += gap;
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

std::string Table::text() const {
  std::string text;
  for (const std::string& line : lines()) text += line + '\n';
  return text;
}

std::string compact_number(double number) {
  constexpr double rounds_to_thousand = 999.5;
  if (number < rounds_to_thousand) return fmt::format("{:.0f}", number);
  for (const char suffix : std::string_view("kMGTPE")) {
    number /= 1000;
    if (number < rounds_to_thousand) return fmt::format("{:.3g}{}", number, suffix);
  }
  return "huge";
}

}  // namespace xipc::tools
