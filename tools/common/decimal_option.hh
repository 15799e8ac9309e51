#pragma once

#include <CLI/Error.hpp>
#include <CLI/Validators.hpp>
#include <cstdint>
#include <string>

#include "libxipc/base/error.hh"
#include "libxipc/base/number.hh"

namespace xipc::tools {

/// For CLI::Option::transform(). CLI11 by itself would read 010 as eight.
inline CLI::Validator decimal(std::uint64_t least, std::uint64_t most) {
  const auto rewrite = [least, most](std::string& text) -> std::string {
    const auto number = parse_integer<std::uint64_t>(text);
    if (!number || *number < least || *number > most) {
      return excerpt(text) + " is not a whole number from " + std::to_string(least) + " to " +
             std::to_string(most);
    }
    text = std::to_string(*number);
    return "";
  };
  return {rewrite, ""};
}

}  // namespace xipc::tools
