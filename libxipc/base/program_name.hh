#pragma once

#include <fstream>
#include <string>

#include "libxipc/base/peer.hh"

namespace xipc {

/// "pid 412 (xorp_bgp)", or without the name if that process has gone. `proc` is where /proc is.
inline std::string pid_with_program(pid_t pid, const std::string& proc = "/proc") {
  const std::string number = std::to_string(pid);
  std::ifstream file(proc + "/" + number + "/comm");
  std::string name;
  return "pid " + number + (std::getline(file, name) ? " (" + name + ")" : "");
}

/// As Peer::to_string(), with the name of a local peer's program.
inline std::string with_program(const Peer& peer) {
  return peer.credentials ? pid_with_program(peer.credentials->pid) : peer.to_string();
}

}  // namespace xipc
