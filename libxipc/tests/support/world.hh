#pragma once

#include <string>
#include <vector>

#include "libxipc/finder/server.hh"
#include "libxipc/testbed.hh"
#include "libxipc/transports/tls_stream.hh"

namespace xipc::test {

/// The values of XORP_PF for the built-in families, which are also their names on the wire.
inline const std::vector<std::string>& every_family() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"unix", "stcp", "pipe", "shm", "inproc"};
    // A build for another processor has no OpenSSL to load.
    if (TlsStream::prepare()) all.emplace_back("tls");
    return all;
  }();
  return names;
}

using World = Testbed;

}  // namespace xipc::test
