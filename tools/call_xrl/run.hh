#pragma once

#include "tools/call_xrl/options.hh"

namespace xipc::tools {

/// Does what the options ask, and returns the exit status. Throws for a fault in the input.
int run_call_xrl(const CallXrlOptions& options);

}  // namespace xipc::tools
