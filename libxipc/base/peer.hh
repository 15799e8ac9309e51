#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace xipc {

/// Who a local peer was when it connected, as the kernel saw it.
struct Credentials {
  uid_t uid = 0;
  gid_t gid = 0;
  pid_t pid = 0;
};

/// The other end of a connection.
struct Peer {
  /// Unique among the connections of one router, for its whole life.
  std::uint64_t connection_id = 0;
  std::string family{};
  /// `host:port` over TCP. Often empty on local families.
  std::string address{};
  /// Known on the local families.
  std::optional<Credentials> credentials{};

  /// For people: "pid 412" or the address.
  [[nodiscard]] std::string to_string() const {
    if (credentials) return "pid " + std::to_string(credentials->pid);
    return address.empty() ? "connection " + std::to_string(connection_id) : address;
  }
};

}  // namespace xipc
