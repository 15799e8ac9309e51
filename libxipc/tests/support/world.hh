#pragma once

#include <string>
#include <vector>

#include "libxipc/finder/server.hh"
#include "libxipc/testbed.hh"

namespace xipc::test {

/// The values of XORP_PF for the built-in families, which are also their names on the wire.
inline const std::vector<std::string>& every_family() {
  static const std::vector<std::string> names{"unix", "stcp", "pipe", "shm", "inproc"};
  return names;
}

using World = Testbed;

}  // namespace xipc::test
