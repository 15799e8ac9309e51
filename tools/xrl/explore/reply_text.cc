#include "tools/xrl/explore/reply_text.hh"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <vector>

#include "libxipc/wire/text.hh"
#include "tools/xrl/table.hh"

namespace xipc::tools {
namespace {

struct Column {
  std::string heading{};
  std::vector<std::string> cells{};
  bool holds_numbers = false;
};

std::optional<ArgsView> members_of(const AtomView& atom) {
  return atom.has_value() ? atom.get<ArgsView>() : std::nullopt;
}

bool is_number(AtomType type) {
  using enum AtomType;
  return type == i32 || type == u32 || type == i64 || type == u64 || type == fp64;
}

/// Not yet escaped.
std::string plain_text(const AtomView& atom) {
  if (!atom.has_value()) return "(no value)";
  if (const auto number = atom.get<double>()) return fmt::format("{}", *number);
  const auto members = members_of(atom);
  if (!members) return value_text(atom);
  std::vector<std::string> texts;
  for (const AtomView& member : *members) texts.push_back(plain_text(member));
  return fmt::format("[{}]", fmt::join(texts, ","));
}

std::string outline_of(const AtomView& atom, const std::string& indent) {
  std::string text = indent + (atom.name.empty() ? "-" : printable(atom.name) + ':');
  const auto members = members_of(atom);
  if (!members) return fmt::format("{} {}\n", text, printable(plain_text(atom)));
  text += members->empty() ? " (empty)\n" : "\n";
  for (const AtomView& member : *members) text += outline_of(member, indent + "  ");
  return text;
}

/// A cell is never blank, so that the eye and awk find each column.
std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

Column column_of(std::string_view name, const ArgsView& members) {
  Column column{.heading = or_dash(std::string(name))};
  std::ranges::transform(column.heading, column.heading.begin(),
                         [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
  for (const AtomView& member : members) {
    column.cells.push_back(or_dash(plain_text(member)));
    column.holds_numbers = is_number(member.type);
  }
  return column;
}

std::string table_of(const std::vector<Column>& columns) {
  std::vector<std::string> cells(columns.size());
  std::ranges::transform(columns, cells.begin(), &Column::heading);
  Table table(cells);
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].holds_numbers) table.mark_as_numbers(i);
  }
  for (std::size_t row = 0; row < columns.front().cells.size(); ++row) {
    std::ranges::transform(columns, cells.begin(),
                           [row](const Column& column) { return column.cells[row]; });
    table.add(cells);
  }
  return table.text();
}

}  // namespace

std::string as_outline(const ArgsView& values) {
  std::string text;
  for (const AtomView& atom : values) text += outline_of(atom, "");
  return text;
}

std::string as_columns(const ArgsView& values) {
  std::string text;
  std::vector<std::vector<Column>> tables;
  std::map<std::size_t, std::size_t> table_by_length;
  for (const AtomView& atom : values) {
    if (const auto members = members_of(atom)) {
      Column column = column_of(atom.name, *members);
      const auto [place, is_new] = table_by_length.emplace(column.cells.size(), tables.size());
      (is_new ? tables.emplace_back() : tables[place->second]).push_back(std::move(column));
    } else {
      text += outline_of(atom, "");
    }
  }
  for (const auto& columns : tables) text += (text.empty() ? "" : "\n") + table_of(columns);
  return text;
}

}  // namespace xipc::tools
