#include "text_file.hh"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cerrno>
#include <fstream>
#include <system_error>

namespace route_feed {
namespace {

using namespace std::string_view_literals;

constexpr auto npos = std::string_view::npos;

std::string read_bytes(const std::string& path) {
  std::ifstream file(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  std::string bytes;
  std::array<char, 65536> block{};
  while (file.read(block.data(), block.size()) || file.gcount() > 0) {
    bytes.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.eof()) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return bytes;
}

/// Routes are ASCII, so other characters can only be in comments, notes and mistakes.
std::string narrow_utf16(std::string_view bytes, bool big_endian) {
  constexpr unsigned byte_order_mark = 0xfeff;
  constexpr unsigned no_break_space = 0xa0;
  std::string text;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    const unsigned high = static_cast<unsigned char>(bytes[big_endian ? 0 : 1]);
    const unsigned unit = high << 8 | static_cast<unsigned char>(bytes[big_endian ? 1 : 0]);
    if (unit == byte_order_mark) continue;
    text += unit < 0x80 ? static_cast<char>(unit) : unit == no_break_space ? ' ' : '?';
  }
  return text;
}

std::string decode(std::string bytes) {
  if (bytes.size() < 2) return bytes;
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return narrow_utf16(bytes, false);
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return narrow_utf16(bytes, true);
  // Files that were joined have a byte-order mark in the middle too.
  boost::replace_all(bytes, "\xef\xbb\xbf"sv, ""sv);
  boost::replace_all(bytes, "\xc2\xa0"sv, " "sv);
  return bytes;
}

/// The size of the quoted cell that `text` starts with, or 0 if its quote is only a character.
std::size_t quoted_size(std::string_view text, std::string_view separators) {
  if (!text.starts_with('"')) return 0;
  std::size_t close = text.find('"', 1);
  while (close != npos && text.substr(close).starts_with("\"\"")) close = text.find('"', close + 2);
  if (close == npos) return 0;
  // A stray quote must not swallow the rows up to the next quoted cell.
  const std::size_t next = text.find_first_not_of(' ', close + 1);
  const bool ends_cell = next == npos || text[next] == '\n' || text[next] == '#' ||
                         separators.find(text[next]) != npos ||
                         separators.find(text[close + 1]) != npos;
  return ends_cell ? close + 1 : 0;
}

Row split(std::string_view text, std::string_view separators, std::size_t last_cell) {
  Row row{.cells = Cells(1)};
  while (row.size < text.size() && text[row.size] != '\n') {
    const std::string_view rest = text.substr(row.size);
    std::string& cell = row.cells.back();
    const bool is_cell_start = cell.find_first_not_of(" \t") == npos;
    std::size_t taken = 1;
    if (const std::size_t size = is_cell_start ? quoted_size(rest, separators) : 0; size != 0) {
      cell = rest.substr(1, size - 2);
      taken = size;
    } else if (row.cells.size() > last_cell && starts_comment(rest)) {
      taken = std::min(rest.find('\n'), rest.size());
    } else if (separators.find(rest.front()) != npos) {
      row.cells.emplace_back();
    } else {
      cell += rest.front();
    }
    row.size += taken;
  }
  for (std::string& cell : row.cells) {
    boost::trim_if(cell, [](char c) { return c == ' ' || c == '\t' || c == '\''; });
  }
  return row;
}

}  // namespace

std::string read_text(const std::string& path) {
  std::string text = decode(read_bytes(path));
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error(fmt::format("{} is not a text file; save it as text or CSV", path));
  }
  boost::replace_all(text, "\r\n"sv, "\n"sv);
  std::ranges::replace(text, '\r', '\n');
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

bool starts_comment(std::string_view text) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return text.starts_with('#') && std::ranges::none_of(errors, [text](const char* error) {
           return text.starts_with(error);
         });
}

Cells split_loosely(std::string_view line) {
  Cells cells = split(line, " \t,;|", 0).cells;
  std::erase(cells, "");
  return cells;
}

Row split_exactly(std::string_view text, char separator, std::size_t last_cell) {
  return split(text, {&separator, 1}, last_cell);
}

}  // namespace route_feed
