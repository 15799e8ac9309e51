#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/transports/socket_channel.hh"

namespace xipc {

/// A numeric IPv4 or IPv6 address and a port. A link-local address may name its interface in a
/// zone, as fe80::1%eth0 does.
struct XIPC_API IpEndpoint {
  std::string host{};
  std::uint16_t port = 0;

  /// Splits `host`, `host:port`, `:port`, `[v6]:port` or a bare IPv6 address. What is left out is
  /// taken from `defaults`. The host is not checked.
  static Result<IpEndpoint> split(std::string_view text, const IpEndpoint& defaults);

  static IpEndpoint of(const SocketAddress& address);

  /// Fails unless the host is numeric, so it never waits for a name server.
  [[nodiscard]] Result<SocketAddress> to_socket_address() const;

  /// `host:port`, with an IPv6 host in brackets.
  [[nodiscard]] std::string to_string() const;

  [[nodiscard]] bool is_loopback() const;

  /// Whether it stands for every address of a host.
  [[nodiscard]] bool is_wildcard() const { return host == "0.0.0.0" || host == "::"; }

  /// Whether it is loopback, or the address of one of this machine's interfaces.
  [[nodiscard]] bool is_own() const;

  /// Whether it is link-local, and does not say on which link.
  [[nodiscard]] bool needs_zone() const;

  friend bool operator==(const IpEndpoint&, const IpEndpoint&) = default;
};

/// What follows the `%` of an address, if anything.
std::string zone_of(std::string_view host);

/// An address as others must be told it, since a zone means something only on this machine.
XIPC_API std::string without_zone(std::string_view host);

/// The numeric address of a host name, IPv4 if it has one. It blocks, so it is for start-up only.
XIPC_API Result<std::string> look_up_host(const std::string& name);

/// The address of ours from which `peer` would be reached. Nothing is sent.
Result<std::string> local_address_toward(const IpEndpoint& peer);

/// The numeric addresses of this machine's interfaces, without zones.
std::vector<std::string> own_addresses();

}  // namespace xipc
