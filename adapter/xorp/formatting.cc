// BGP binds a line of text to the callback of each call that it makes, in case that fails. With
// XORP's own functions, writing the line costs more than the call does.

#include <fmt/compile.h>

#include <array>
#include <cstdio>

#include "adapter/xorp/headers.hh"

namespace {

/// False as soon as it meets anything but a bare %s, %d or %u, which are all that BGP's line has.
bool format_plainly(fmt::memory_buffer& text, std::string_view format, va_list values) {
  for (;;) {
    const std::size_t percent = format.find('%');
    text.append(format.substr(0, percent));
    if (percent == std::string_view::npos) return true;
    const std::string_view conversion = format.substr(percent, 2);
    if (conversion == "%s") {
      const char* const value = va_arg(values, const char*);
      if (value == nullptr) return false;
      text.append(std::string_view(value));
    } else if (conversion == "%d" || conversion == "%u") {
      const fmt::format_int digits(conversion == "%d" ? std::int64_t{va_arg(values, int)}
                                                      : std::int64_t{va_arg(values, unsigned)});
      text.append(std::string_view(digits.data(), digits.size()));
    } else {
      return false;
    }
    format.remove_prefix(percent + 2);
  }
}

}  // namespace

/// XORP's takes 4 KiB from the heap, and a request of that size makes malloc tidy all its lists.
std::string do_c_format(const char* format, ...) {
  fmt::memory_buffer plain;
  va_list values;
  va_start(values, format);
  const bool is_plain = format_plainly(plain, format, values);
  va_end(values);
  if (is_plain) return fmt::to_string(plain);

  std::array<char, 512> line;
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
