#pragma once

#include <memory>
#include <string>

#include "libxipc/transports/family.hh"
#include "libxipc/transports/plugin_api.h"

namespace xipc {

/// Checks a plugin's table and wraps it as a family. The table must stay for good.
Result<std::shared_ptr<const Family>> make_plugin_family(std::string name,
                                                         const xipc_plugin& table);

}  // namespace xipc
