#pragma once

#include <string>
#include <string_view>

#include "libxipc/engine/limits.hh"

namespace xipc::tools {

/// Reads a time such as `250ms`, `1.5s` or `2m`. A bare number is seconds. Throws SetupError, whose
/// message starts with `flag`.
Duration parse_duration(std::string_view flag, std::string_view text);

/// A time in the unit that suits its size, such as "12.5 us".
std::string duration_text(Duration time);

}  // namespace xipc::tools
