#pragma once

#include <sys/resource.h>

namespace xipc {

/// Lets the process open as many descriptors as its hard limit allows, since the usual 1,024 are
/// too few for a busy finder. It is for main(): the library never changes a process's settings.
inline void raise_descriptor_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace xipc
