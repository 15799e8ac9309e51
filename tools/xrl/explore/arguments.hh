#pragma once

// From what was typed after `xrl call` to a call. These functions throw SetupError.

#include <string>
#include <vector>

#include "libxipc/wire/args.hh"
#include "tools/signatures/signature.hh"

namespace xipc::tools {

/// Checks `name=value` or `name:type=value` words against a signature, and puts them in its order.
Args declared_arguments(const Signature& signature, const std::vector<std::string>& words);

/// For a method with no signature. Every word must give its type.
Args typed_arguments(const std::vector<std::string>& words);

}  // namespace xipc::tools
