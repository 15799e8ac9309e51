#pragma once

#include <memory>

#include "libxipc/transports/family.hh"

namespace xipc {

/// The family `shm`: two rings in shared memory, with no system call while both ends are busy.
std::shared_ptr<const Family> make_shared_memory_family();

}  // namespace xipc
