#pragma once

#include "libxipc/base/result.hh"
#include "libxipc/wire/args.hh"

namespace xipc::tools {

/// Fails, with the argument's name, if it or a member of it has a type and no value. The wire
/// allows that, but one of XORP's daemons then acts on the value from the call before.
Result<void> require_values(const ArgsView& args);

}  // namespace xipc::tools
