#include "tools/common/unicode.hh"

#include <array>
#include <bit>

namespace xipc::tools {
namespace {

/// By the number of bytes that follow the first.
constexpr std::array<char32_t, 4> smallest_character{0, 0x80, 0x800, first_supplementary};
constexpr std::array<char32_t, 4> first_byte_marker{0, 0xC0, 0xE0, 0xF0};

}  // namespace

void append_utf8(std::string& text, char32_t character) {
  std::size_t following = 3;
  while (character < smallest_character.at(following)) --following;
  text += static_cast<char>(first_byte_marker.at(following) | character >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80U | (character >> (6 * following) & 0x3FU));
}

std::optional<char32_t> take_utf8(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (first < 0x80) return first;

  const auto following = static_cast<std::size_t>(std::countl_one(first) - 1);
  if (following < 1 || following > 3 || following > text.size()) return std::nullopt;
  char32_t character = first ^ first_byte_marker.at(following);
  for (const char c : text.substr(0, following)) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte & 0xC0U) != 0x80) return std::nullopt;
    character = character << 6U | (byte & 0x3FU);
  }
  if (character < smallest_character.at(following) || !is_character(character)) return std::nullopt;
  text.remove_prefix(following);
  return character;
}

}  // namespace xipc::tools
