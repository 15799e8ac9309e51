#include "text_file.hh"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <utility>

#include <fmt/ranges.h>
#include "tools/common/line_reader.hh"

namespace route_feed {
namespace {

using namespace std::string_view_literals;

/// The size of the quoted cell that `text` starts with, or 0 if its quote is only a character.
std::size_t quoted_size(std::string_view text, std::string_view separators) {
  if (!text.starts_with('"')) return 0;
  std::size_t close = text.find('"', 1);
  while (close != absent && text.substr(close).starts_with("\"\""))
    close = text.find('"', close + 2);
  if (close == absent) return 0;
  // A stray quote must not swallow the rows up to the next quoted cell.
  const std::size_t next = text.find_first_not_of(' ', close + 1);
  const bool ends_cell = next == absent || text[next] == '\n' || text[next] == '#' ||
                         separators.find(text[next]) != absent ||
                         separators.find(text[close + 1]) != absent;
  return ends_cell ? close + 1 : 0;
}

constexpr std::string_view any_separator = " \t,;|";

/// Calls `take` with each cell of the first row, trimmed, and with the offsets of its two ends.
/// Returns the size of the row.
template <typename Take>
std::size_t split(std::string_view text, std::string_view separators, std::size_t last_cell,
                  Take take) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  std::string cell;
  std::size_t cells_taken = 0;
  std::size_t start = 0;
  std::size_t position = 0;
  const auto end_cell = [&] {
    boost::trim_if(cell, [&](char c) { return is_blank(c) || c == '\''; });
    take(std::exchange(cell, {}), start, position);
    ++cells_taken;
    start = position + 1;
  };
  while (position < text.size() && text[position] != '\n') {
    const std::string_view rest = text.substr(position);
    if (const std::size_t size = cell.empty() ? quoted_size(rest, separators) : 0; size != 0) {
      cell = rest.substr(1, size - 2);
      position += size;
      continue;
    }
    if (cells_taken >= last_cell && starts_comment(rest)) break;
    if (separators.find(rest.front()) != absent) {
      end_cell();
    } else if (!cell.empty() || !is_blank(rest.front())) {
      cell += rest.front();
    }
    ++position;
  }
  end_cell();
  return std::min(text.find('\n', position), text.size());
}

std::size_t column_after(std::size_t column, char byte) {
  constexpr std::size_t tab_width = 8;
  if (byte == '\t') return (column / tab_width + 1) * tab_width;
  const bool continues_character = (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
  return continues_character ? column : column + 1;
}

/// Output that was saved from a terminal, or that `ip -color` wrote, has codes such as `ESC[1;32m`.
void append_without_colours(std::string& text, std::string_view line) {
  for (std::size_t start = 0; (start = line.find("\x1b[")) != absent;) {
    const std::size_t end = line.find_first_not_of("0123456789;", start + 2);
    const bool is_colour = end != absent && line[end] == 'm';
    text += line.substr(0, is_colour ? start : start + 2);
    line.remove_prefix(is_colour ? end + 1 : start + 2);
  }
  text += line;
}

}  // namespace

std::string read_text(const std::string& path) try {
  using namespace xipc::tools;
  LineReader lines(path == "-" ? descriptor_source(STDIN_FILENO) : file_source(path));
  std::string text;
  for (std::string line; lines.read(line); text += '\n') append_without_colours(text, line);
  // A file that was joined to one with no last line end has its byte-order mark inside a line.
  boost::replace_all(text, "\xef\xbb\xbf"sv, ""sv);
  boost::replace_all(text, "\xc2\xa0"sv, " "sv);
  return text;
} catch (const xipc::tools::NotText& error) {
  throw std::runtime_error(
      fmt::format("{} is not a text file; save it as text or CSV ({})", path, error.what()));
} catch (const xipc::tools::InputError& error) {
  throw std::runtime_error(fmt::format("cannot read {}: {}", path, error.what()));
}

bool starts_comment(std::string_view text) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return text.starts_with('#') && std::ranges::none_of(errors, [text](const char* error) {
           return text.starts_with(error);
         });
}

bool is_one_of(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const std::string_view member = list.substr(0, list.find(' '));
    if (member == word) return true;
    list.remove_prefix(std::min(member.size() + 1, list.size()));
  }
  return false;
}

bool is_address_like(std::string_view cell) {
  const bool is_numeric = cell.find_first_not_of("0123456789abcdefABCDEF.:/") == absent;
  return is_numeric && (std::ranges::count(cell, '.') > 2 || std::ranges::count(cell, ':') > 2 ||
                        cell.find("::") != absent);
}

bool holds_address(std::string_view line) {
  return std::ranges::any_of(split_loosely(line), is_address_like);
}

Words split_into_words(std::string_view line) {
  Words words;
  std::size_t measured = 0;
  std::size_t column = 0;
  const auto column_at = [&](std::size_t offset) {
    while (measured < offset) column = column_after(column, line[measured++]);
    return column;
  };
  split(line, any_separator, 0, [&](std::string cell, std::size_t start, std::size_t end) {
    if (cell.empty()) return;
    const bool is_close = !words.empty() && start == measured + 1 && line[measured] == ' ';
    words.push_back({std::move(cell), column_at(start), column_at(end), is_close});
  });
  return words;
}

Cells split_loosely(std::string_view line) {
  Cells cells;
  split(line, any_separator, 0, [&](std::string cell, std::size_t, std::size_t) {
    if (!cell.empty()) cells.push_back(std::move(cell));
  });
  return cells;
}

std::string single_spaced(std::string_view line) {
  return fmt::to_string(fmt::join(split_loosely(line), " "));
}

Row split_exactly(std::string_view text, char separator, std::size_t last_cell) {
  Row row;
  row.size = split(
      text, {&separator, 1}, last_cell,
      [&row](std::string cell, std::size_t, std::size_t) { row.cells.push_back(std::move(cell)); });
  return row;
}

}  // namespace route_feed
