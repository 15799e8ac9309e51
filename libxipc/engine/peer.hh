#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "libxipc/engine/channel.hh"

namespace xipc {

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

/// Running totals, for a method or a connection.
struct Counters {
  std::uint64_t calls = 0;
  std::uint64_t answered = 0;
  std::uint64_t errors = 0;
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;

  [[nodiscard]] std::uint64_t queued() const { return calls - answered; }
};

}  // namespace xipc
