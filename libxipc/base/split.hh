#pragma once

#include <algorithm>
#include <string_view>

namespace xipc {

/// Returns what precedes the first `separator`, or all of `text`, and leaves the rest in `text`.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::size_t stop = text.find(separator);
  const std::string_view taken = text.substr(0, stop);
  text.remove_prefix(stop == std::string_view::npos ? text.size() : stop + 1);
  return taken;
}

inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

}  // namespace xipc
