// BGP binds a line of text to the callback of each call that it makes, in case that fails. With
// XORP's own functions, writing the line costs more than the call does.

#include <fmt/compile.h>

#include <array>
#include <cstdio>

#include "adapter/xorp/headers.hh"

/// XORP's takes 4 KiB from the heap, and a request of that size makes malloc tidy all its lists.
std::string do_c_format(const char* format, ...) {
  std::array<char, 512> line;
  va_list values;
  va_start(values, format);
  const auto size = static_cast<std::size_t>(
      std::max(std::vsnprintf(line.data(), line.size(), format, values), 0));
  va_end(values);
  if (size < line.size()) return {line.data(), size};

  std::string text(size, '\0');
  va_start(values, format);
  std::vsnprintf(text.data(), size + 1, format, values);
  va_end(values);
  return text;
}

std::string IPv4::str() const {
  const std::uint32_t number = ntohl(addr());
  std::array<char, sizeof "255.255.255.255"> text;
  char* const end = fmt::format_to(text.data(), FMT_COMPILE("{}.{}.{}.{}"), number >> 24,
                                   (number >> 16) & 0xff, (number >> 8) & 0xff, number & 0xff);
  return {text.data(), end};
}
