#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string_view>

namespace xipc {

/// The number, if the whole text is one and it fits.
template <std::integral T>
std::optional<T> parse_integer(std::string_view text, int base = 10) {
  T value{};
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, value, base);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace xipc
