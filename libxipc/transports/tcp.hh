#pragma once

#include <memory>

#include "libxipc/transports/family.hh"
#include "libxipc/transports/ip_endpoint.hh"

namespace xipc {

/// The family `stcp`: TCP over IPv4, as XORP has it, or IPv6.
std::shared_ptr<const Family> make_tcp_family();

/// Port 0 takes any free port. With `may_come_later`, the host need not have the address yet.
Result<std::unique_ptr<Listener>> listen_tcp(const IpEndpoint& endpoint,
                                             bool may_come_later = false);
Result<std::unique_ptr<Channel>> dial_tcp(const IpEndpoint& endpoint);

}  // namespace xipc
