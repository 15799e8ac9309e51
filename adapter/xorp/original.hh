#pragma once

#include <dlfcn.h>

namespace xipc::adapter {

/// XORP's own definition of a function that the adapter replaces. A member function takes its
/// object first. The build has checked that XORP defines every one of them.
template <typename Signature>
Signature* original(const char* symbol) {
  return reinterpret_cast<Signature*>(::dlsym(RTLD_NEXT, symbol));
}

}  // namespace xipc::adapter
