#pragma once

// Text as editors and spreadsheets save it, cut into lines and cells.

#include <string>
#include <string_view>
#include <vector>

namespace route_feed {

using Cells = std::vector<std::string>;

struct Row {
  Cells cells;
  /// The bytes of text that it took, without its line end.
  std::size_t size = 0;
};

/// Reads a file, or standard input for "-", in UTF-16 or any superset of ASCII. Every line of the
/// result ends in '\n' alone. Throws std::runtime_error, which names the file and the cause.
std::string read_text(const std::string& path);

/// Whether the text starts with a `#` that is not a spreadsheet's error, such as `#N/A`.
bool starts_comment(std::string_view text);

/// Cuts at blanks, commas, semicolons and bars, up to a `#`. No cell is empty.
Cells split_loosely(std::string_view line);

/// Cuts the first row of `text` at each `separator`, and trims the cells. A quoted cell may hold
/// line ends. From cell `last_cell` on, `#` starts a comment.
Row split_exactly(std::string_view text, char separator, std::size_t last_cell);

}  // namespace route_feed
