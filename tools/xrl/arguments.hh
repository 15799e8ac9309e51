#pragma once

// From what was typed after `xrl call` to a call. These functions throw SetupError.

#include <string>
#include <string_view>
#include <vector>

#include "libxipc/wire/args.hh"
#include "tools/xrl/signature.hh"

namespace xipc::tools {

/// The one method that `name`, `interface/name` or `interface/version/name` means.
const MethodInfo& choose_method(const std::vector<MethodInfo>& methods, std::string_view typed);

/// Checks `name=value` or `name:type=value` words against a signature, and puts them in its order.
Args declared_arguments(const Signature& signature, const std::vector<std::string>& words);

/// For a method with no signature. Every word must give its type.
Args typed_arguments(const std::vector<std::string>& words);

}  // namespace xipc::tools
