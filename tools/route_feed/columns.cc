#include "columns.hh"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "text_file.hh"

namespace route_feed {
namespace {

constexpr std::size_t absent = std::string::npos;

/// "Next Hop" and "next_hop" are both "nexthop".
std::string letters_of(std::string_view heading) {
  std::string letters;
  for (const unsigned char c : heading) {
    if (std::isalpha(c) != 0) letters += static_cast<char>(std::tolower(c));
  }
  return letters;
}

/// The column named by one of these words, or else one that starts with a long one.
std::size_t find_column(const Cells& headings, std::initializer_list<std::string_view> words) {
  for (const bool whole : {true, false}) {
    for (const std::string_view word : words) {
      const auto found = std::ranges::find_if(headings, [&](const std::string& heading) {
        return whole ? heading == word : word.size() > 3 && heading.starts_with(word);
      });
      if (found != headings.end()) return static_cast<std::size_t>(found - headings.begin());
    }
  }
  return absent;
}

}  // namespace

bool holds_address(std::string_view line) {
  return std::ranges::any_of(split_loosely(line), [](const std::string& cell) {
    const bool is_numeric = cell.find_first_not_of("0123456789abcdefABCDEF.:/") == absent;
    return is_numeric && (std::ranges::count(cell, '.') > 2 || std::ranges::count(cell, ':') > 2 ||
                          cell.find("::") != absent);
  });
}

std::optional<Columns> Columns::from_header(std::string_view line) {
  // A mistyped route must never pass for a header, whatever its notes say.
  if (holds_address(line)) return std::nullopt;

  Cells headings = split_loosely(line);
  Columns columns;
  if (const std::size_t first = line.find_first_of(",;|\t"); first != absent) {
    columns.separator_ = line[first];
    headings = split_exactly(line, line[first], absent).cells;
  }
  std::ranges::transform(headings, headings.begin(), letters_of);
  // Where blanks or tabs only line the columns up, they and the "next" of "next hop" are no column.
  if (!columns.separator_) std::erase(headings, "next");
  if (columns.separator_ == '\t' && std::ranges::count(headings, "") > 0 && !headings[0].empty()) {
    columns.separator_.reset();
    std::erase(headings, "");
  }

  columns.count_ = headings.size();
  columns.prefix_ =
      find_column(headings, {"prefix", "network", "dest", "dst", "subnet", "cidr", "net", "route"});
  columns.nexthop_ = find_column(headings, {"nexthop", "gateway", "via", "gw", "nh", "hop"});
  columns.metric_ = find_column(headings, {"metric", "cost"});
  if (columns.prefix_ == absent || columns.nexthop_ == absent) return std::nullopt;

  const bool is_usual = columns.prefix_ == 0 && columns.nexthop_ == 1 &&
                        columns.count_ == (columns.metric_ == absent ? 2 : 3);
  return is_usual ? Columns() : columns;
}

std::string_view Columns::first_row(std::string_view text) const {
  return text.substr(
      0, separator_ ? split_exactly(text, *separator_, count_ - 1).size : text.find('\n'));
}

xipc::Result<RouteCells> Columns::pick(std::string_view row) const {
  Cells cells = separator_ ? split_exactly(row, *separator_, count_ - 1).cells : split_loosely(row);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (cells.size() > count_) {
    return xipc::bad_args(fmt::format("expected at most {} fields, but {} follows them", count_,
                                      xipc::excerpt(cells[count_])));
  }
  const auto cell = [&cells](std::size_t column) {
    return column < cells.size() ? cells[column] : std::string();
  };
  return RouteCells{cell(prefix_), cell(nexthop_), cell(metric_)};
}

}  // namespace route_feed
