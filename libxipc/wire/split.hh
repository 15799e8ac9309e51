#pragma once

#include <string_view>

namespace xipc {

/// Returns what precedes the first `separator`, or all of `text`, and leaves the rest in `text`.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::size_t stop = text.find(separator);
  const std::string_view taken = text.substr(0, stop);
  text.remove_prefix(stop == std::string_view::npos ? text.size() : stop + 1);
  return taken;
}

}  // namespace xipc
