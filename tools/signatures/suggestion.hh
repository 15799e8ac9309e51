#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xipc::tools {

/// "; did you mean NAME?" for the name closest to what was typed, or nothing if none is close.
std::string suggestion(std::string_view typed, const std::vector<std::string>& names);

}  // namespace xipc::tools
