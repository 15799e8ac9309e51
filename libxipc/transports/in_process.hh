#pragma once

#include <memory>

#include "libxipc/transports/family.hh"

namespace xipc {

/// The family `inproc`: two rings on the heap, between routers of one process, on any threads.
std::shared_ptr<const Family> make_in_process_family();

}  // namespace xipc
