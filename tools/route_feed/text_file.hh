#pragma once

// Text as editors and spreadsheets save it, cut into lines and cells.

#include <string>
#include <string_view>
#include <vector>

namespace route_feed {

/// The index of a character or a column that is not there.
constexpr std::size_t absent = std::string::npos;

using Cells = std::vector<std::string>;

struct Row {
  Cells cells;
  /// The bytes of text that it took, without its line end.
  std::size_t size = 0;
};

/// A cell, and the columns of the screen that it fills: from `left` up to `right`.
struct Word {
  std::string text;
  std::size_t left = 0;
  std::size_t right = 0;
  /// One blank alone parts it from the word before, so the two may be one heading or one cell.
  bool is_close = false;
};

using Words = std::vector<Word>;

/// Reads a file, or standard input for "-", in any encoding that LineReader takes. Every line of
/// the result ends in '\n' alone. Throws std::runtime_error, which names the file and the cause.
std::string read_text(const std::string& path);

inline std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find('\n'));
}

/// Whether the text starts with a `#` that is not a spreadsheet's error, such as `#N/A`.
bool starts_comment(std::string_view text);

/// Whether the word is in a list that single blanks part.
bool is_one_of(std::string_view word, std::string_view list);

/// Whether it has the look of an IP address or a prefix, valid or not.
bool is_address_like(std::string_view cell);
bool holds_address(std::string_view line);

/// Cuts at blanks, commas, semicolons and bars, up to a `#`. No cell is empty.
Cells split_loosely(std::string_view line);

/// The same cells, with one blank between them.
std::string single_spaced(std::string_view line);

/// The same cells, with their places.
Words split_into_words(std::string_view line);

/// Cuts the first row of `text` at each `separator`, and trims the cells. A quoted cell may hold
/// line ends. From cell `last_cell` on, `#` starts a comment.
Row split_exactly(std::string_view text, char separator, std::size_t last_cell);

}  // namespace route_feed
