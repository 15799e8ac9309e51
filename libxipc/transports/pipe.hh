#pragma once

#include <memory>

#include "libxipc/transports/family.hh"

namespace xipc {

/// The family `pipe`: a kernel pipe for each direction.
std::shared_ptr<const Family> make_pipe_family();

}  // namespace xipc
