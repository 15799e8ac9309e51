#pragma once

// What the kernel tells any user about the TCP sockets and the addresses of this host.

#include <netinet/in.h>

#include <array>
#include <cstdint>
#include <optional>

#include "libxipc/transports/netlink.hh"
#include "libxipc/transports/socket_channel.hh"

namespace xipc {

/// One end of a TCP connection. An IPv4 address is held in its mapped form, ::ffff:a.b.c.d, so that
/// it is the same whichever family of socket has it.
struct TcpEnd {
  using Words = std::array<std::uint32_t, 4>;

  /// `words` are in network order. IPv4 has only the first.
  static TcpEnd of(int family, const Words& words, std::uint16_t port);
  static TcpEnd of(const SocketAddress& address);

  [[nodiscard]] int family() const;
  [[nodiscard]] Words words() const;
  [[nodiscard]] bool is_loopback() const;

  Words address{};
  std::uint16_t port = 0;

  friend bool operator==(const TcpEnd&, const TcpEnd&) = default;
};

struct TcpSocket {
  TcpEnd local;
  TcpEnd remote;
  /// Such as TCP_ESTABLISHED.
  int state = 0;
  /// Empty until a process has accepted it, and again once that has closed it.
  std::optional<uid_t> owner;
};

/// Each way to look gives the socket that has exactly those ends. If `remote` has no port, it gives
/// the listener that takes connections to `local`.
class SocketTable {
 public:
  using Found = Result<std::optional<TcpSocket>>;

  SocketTable();

  /// Takes now the descriptors that looking needs, if it can.
  void prepare();

  /// Takes a few microseconds. It misses a socket that is bound to a device other than `device`,
  /// and every socket if the kernel lacks the module tcp_diag.
  Found find(const TcpEnd& local, const TcpEnd& remote, unsigned device);

  /// Reads the whole table, which needs no module.
  static Found find_in_proc(const TcpEnd& local, const TcpEnd& remote);

  /// Whether packets to that address stay on this host.
  Result<bool> is_own_address(const TcpEnd& end, unsigned device);

 private:
  Netlink sockets_;
  Netlink routes_;
};

}  // namespace xipc
