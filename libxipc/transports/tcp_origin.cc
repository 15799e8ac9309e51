// TCP carries no credentials. But the far end of a local connection is a socket of this host too,
// with our two ends swapped, and the kernel says who owns that. Three things can mislead:
//
// - A socket that was closed or reset has no owner, and yet what it sent can still be read.
// - After a reset, somebody else's new connection can have the same ends. So ours must still stand
//   once the table has been read.
// - A connection that waits to be accepted has no owner yet. It belongs to the listener, if it
//   still waits after that was seen: a listener that closes resets all that wait for it, so it
//   cannot have been another. Thus a caller knows its peer before it sends a byte.

#include "libxipc/transports/tcp_origin.hh"

#include <netinet/tcp.h>

#include "libxipc/transports/ip_endpoint.hh"

namespace xipc {
namespace {

struct Connection {
  TcpEnd own;
  TcpEnd peer;
  TcpSide side;
};

struct FarEnd {
  bool exists = false;
  std::optional<uid_t> owner{};
};

template <typename Find>
Result<FarEnd> look_for_far_end(const Connection& connection, Find find) {
  std::optional<uid_t> listening_user;
  if (connection.side == TcpSide::dialled) {
    const auto listener = find(connection.peer, TcpEnd{connection.own.address, 0});
    if (!listener) return listener.error();
    if (*listener) listening_user = (*listener)->owner;
  }
  const auto found = find(connection.peer, connection.own);
  if (!found) return found.error();
  if (!*found) return FarEnd{};

  const TcpSocket& socket = **found;
  switch (socket.state) {
    case TCP_SYN_RECV:
    case TCP_ESTABLISHED:
      return FarEnd{true, socket.owner ? socket.owner : listening_user};
    case TCP_FIN_WAIT1:
    case TCP_FIN_WAIT2:
      // It has an owner if it has only half-closed.
      return FarEnd{true, socket.owner};
    default:
      return FarEnd{true};
  }
}

/// Link-local addresses and VRFs bind both ends to a device.
unsigned device_of(int socket) {
  int index = 0;
  socklen_t size = sizeof(index);
  ::getsockopt(socket, SOL_SOCKET, SO_BINDTOIFINDEX, &index, &size);
  return static_cast<unsigned>(index);
}

bool is_connected(int socket, SocketAddress& peer) {
  return ::getpeername(socket, peer.get(), &peer.size) == 0;
}

Error doubt(std::string_view cause) {
  return refusal("the owner of the connection cannot be told: " + std::string(cause));
}

/// As with no descriptor left. That may pass, so whoever has dialled may try again.
Error failure_to_look(const Error& cause, TcpSide side) {
  const Error error = doubt(cause.note);
  return side == TcpSide::dialled ? transport_failed(error.note) : error;
}

Error ownerless(int socket) {
  char first = 0;
  const Transfer waiting = transfer_of(::recv(socket, &first, 1, MSG_PEEK));
  if (waiting.ended) return transport_failed("the peer closed the connection");
  return doubt("its far end must stay open, and must not be bound to a device or behind local NAT");
}

}  // namespace

Result<Origin> tcp_origin(SocketTable& table, int socket, TcpSide side) {
  SocketAddress own;
  SocketAddress peer;
  ::getsockname(socket, own.get(), &own.size);
  if (!is_connected(socket, peer)) return ownerless(socket);
  const Connection connection{TcpEnd::of(own), TcpEnd::of(peer), side};
  unsigned device = 0;

  const auto find = [&](const TcpEnd& local, const TcpEnd& remote) {
    return table.find(local, remote, device);
  };
  // A kernel that does not find our own end finds nothing at all.
  const auto is_blind = [&] {
    const auto ours = find(connection.own, connection.peer);
    return !ours || !*ours;
  };
  auto far = look_for_far_end(connection, find);
  const auto is_missed = [&far] { return !far || !far->exists; };
  if (is_missed()) device = device_of(socket);
  if (device != 0) far = look_for_far_end(connection, find);
  if (is_missed() && is_blind() && is_connected(socket, peer)) {
    far = look_for_far_end(connection, SocketTable::find_in_proc);
  }
  if (!far) return failure_to_look(far.error(), side);
  if (!is_connected(socket, peer)) return ownerless(socket);
  if (far->owner) return Origin{.user = far->owner};
  if (far->exists || connection.peer.is_loopback()) return ownerless(socket);

  const auto is_own = table.is_own_address(connection.peer, device);
  if (!is_own) return failure_to_look(is_own.error(), side);
  if (*is_own) return ownerless(socket);
  return Origin{.remote_host = without_zone(IpEndpoint::of(peer).host)};
}

}  // namespace xipc
