#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace xipc::tools {

constexpr char32_t first_high_surrogate = 0xD800;
constexpr char32_t first_low_surrogate = 0xDC00;
constexpr char32_t last_surrogate = 0xDFFF;
constexpr char32_t first_supplementary = 0x10000;

constexpr bool is_character(char32_t code) {
  return code <= 0x10FFFF && (code < first_high_surrogate || code > last_surrogate);
}

void append_utf8(std::string& text, char32_t character);

/// Takes one character from the front of `text`, which must not be empty. If that is not valid
/// UTF-8, takes one byte and returns nothing.
std::optional<char32_t> take_utf8(std::string_view& text);

}  // namespace xipc::tools
