#pragma once

#include "adapter/xorp/headers.hh"
#include "libxipc/wire/args.hh"

namespace xipc::adapter {

/// Encodes XORP's atoms straight into the buffer that they leave from. It borrows `args`.
ArgsWriter writer_of(const XrlArgs& args);

}  // namespace xipc::adapter
