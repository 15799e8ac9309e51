#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "libxipc/base/api.hh"

namespace xipc {

/// Whether a variable is set, even to nothing.
XIPC_API bool environment_has(const char* name);

/// A variable's value. One that is empty counts as not set.
XIPC_API std::optional<std::string> environment_text(const char* name);

/// Throws SetupError, naming the variable, unless it is a whole number within the bounds.
XIPC_API std::optional<std::uint64_t> environment_number(const char* name, std::uint64_t least,
                                                         std::uint64_t most);

}  // namespace xipc
