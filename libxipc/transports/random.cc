#include "libxipc/transports/random.hh"

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>
#include <vector>

namespace xipc {

std::string random_hex(std::size_t digits) {
  std::vector<unsigned char> bytes(digits / 2);
  if (::getentropy(bytes.data(), bytes.size()) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  constexpr std::string_view hex = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : bytes) text += {hex[byte / 16], hex[byte % 16]};
  return text;
}

}  // namespace xipc
