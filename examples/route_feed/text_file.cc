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

Cells split(std::string_view line, std::string_view separators, std::size_t last_cell) {
  Cells cells(1);
  bool in_quotes = false;
  for (; !line.empty(); line.remove_prefix(1)) {
    const char c = line.front();
    if (c == '"') {
      in_quotes = !in_quotes;
    } else if (!in_quotes && cells.size() > last_cell && starts_comment(line)) {
      break;
    } else if (!in_quotes && separators.find(c) != std::string_view::npos) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) {
    boost::trim_if(cell, [](char c) { return c == ' ' || c == '\t' || c == '\''; });
  }
  return cells;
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
  Cells cells = split(line, " \t,;|", 0);
  std::erase(cells, "");
  return cells;
}

Cells split_exactly(std::string_view line, char separator, std::size_t last_cell) {
  return split(line, {&separator, 1}, last_cell);
}

}  // namespace route_feed
