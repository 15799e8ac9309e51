#include "libxipc/base/environment.hh"

#include <fmt/format.h>

#include <cstdlib>

#include "libxipc/base/error.hh"
#include "libxipc/base/number.hh"

namespace xipc {

bool environment_has(const char* name) { return ::secure_getenv(name) != nullptr; }

std::optional<std::string> environment_text(const char* name) {
  // A set-user-id daemon must not let its invoker choose, say, the plugins that it loads.
  const char* value = ::secure_getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::uint64_t> environment_number(const char* name, std::uint64_t least,
                                                std::uint64_t most) {
  const auto text = environment_text(name);
  if (!text) return std::nullopt;
  const auto number = parse_integer<std::uint64_t>(*text);
  if (!number || *number < least || *number > most) {
    throw SetupError(fmt::format("{} is {}, but must be a whole number from {} to {}", name,
                                 printable(excerpt(*text)), least, most));
  }
  return number;
}

}  // namespace xipc
