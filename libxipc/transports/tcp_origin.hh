#pragma once

#include <cstdint>

#include "libxipc/engine/channel.hh"
#include "libxipc/transports/socket_table.hh"

namespace xipc {

enum class TcpSide : std::uint8_t { accepted, dialled };

/// Who is at the far end of a connected socket: a user of this host, or another host. It fails on
/// any doubt. That is a refusal, unless the peer has hung up with nothing said.
Result<Origin> tcp_origin(SocketTable& table, int socket, TcpSide side);

}  // namespace xipc
