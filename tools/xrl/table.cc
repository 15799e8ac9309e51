#include "tools/xrl/table.hh"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "libxipc/base/error.hh"

namespace xipc::tools {
namespace {

constexpr std::string_view gap = "  ";
constexpr std::string_view ellipsis = "..";
constexpr std::size_t narrowest_text = 8;
/// Or else one long cell would pad every row, and a small reply could print gigabytes.
constexpr std::size_t widest_column = 100;

std::string shortened(const std::string& cell, std::size_t width) {
  if (cell.size() <= width) return cell;
  const std::size_t head = (width - ellipsis.size()) / 3;
  const std::size_t tail = width - ellipsis.size() - head;
  return fmt::format("{}{}{}", cell.substr(0, head), ellipsis, cell.substr(cell.size() - tail));
}

}  // namespace

Table::Table(const std::vector<std::string>& headings, std::size_t first_number)
    : holds_numbers_(headings.size()) {
  for (std::size_t i = first_number; i < headings.size(); ++i) mark_as_numbers(i);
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
      const std::size_t size = row.at(i).size();
      if (size <= widest_column || width != std::string::npos) {
        widths[i] = std::max(widths[i], std::min(size, widest_column));
      }
    }
  }
  std::size_t total = std::reduce(widths.begin(), widths.end(), gap.size() * (widths.size() - 1));
  const auto text_width = [&](std::size_t i) { return holds_numbers_[i] ? 0 : widths[i]; };
  for (; total > width; --total) {
    std::size_t widest = 0;
    for (std::size_t i = 1; i < widths.size(); ++i) {
      if (text_width(i) > text_width(widest)) widest = i;
    }
    if (text_width(widest) <= narrowest_text) break;
    --widths[widest];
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
      const std::size_t room = width == std::string::npos ? width : widths[i];
      line += holds_numbers_[i] ? fmt::format("{:>{}}", row[i], widths[i])
                                : fmt::format("{:<{}}", shortened(row[i], room), widths[i]);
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
