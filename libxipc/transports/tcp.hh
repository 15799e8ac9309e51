#pragma once

#include <memory>

#include "libxipc/transports/family.hh"
#include "libxipc/transports/ip_endpoint.hh"

namespace xipc {

/// The family `stcp`: TCP over IPv4, as XORP has it, or IPv6.
std::shared_ptr<const Family> make_tcp_family();

struct TcpBinding {
  /// The host need not have the address yet.
  bool may_come_later = false;
  /// For `::`. The listener then gives its host as 0.0.0.0.
  bool takes_ipv4_too = false;
};

/// Port 0 takes any free port.
Result<std::unique_ptr<Listener>> listen_tcp(const IpEndpoint& endpoint, TcpBinding binding = {});
Result<std::unique_ptr<Channel>> dial_tcp(const IpEndpoint& endpoint);

}  // namespace xipc
