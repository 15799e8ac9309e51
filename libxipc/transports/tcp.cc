#include "libxipc/transports/tcp.hh"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "libxipc/transports/tcp_origin.hh"

namespace xipc {
namespace {

void set_option(int socket, int level, int option, bool is_on = true) {
  const int on = is_on ? 1 : 0;
  ::setsockopt(socket, level, option, &on, sizeof(on));
}

/// Accepted sockets inherit these options from their listener.
Result<Descriptor> open_tcp_socket(const SocketAddress& address) {
  auto socket = open_stream_socket(address.storage.ss_family);
  if (socket) {
    // The engine batches by itself, so Nagle's algorithm could only add delay.
    set_option(socket->get(), IPPROTO_TCP, TCP_NODELAY);
    // On callers too: a socket that connected to itself must not keep a finder from its port.
    set_option(socket->get(), SOL_SOCKET, SO_REUSEADDR);
  }
  return socket;
}

IpEndpoint local_endpoint(int socket) {
  SocketAddress address;
  ::getsockname(socket, address.get(), &address.size);
  return IpEndpoint::of(address);
}

class TcpChannel : public SocketChannel {
 public:
  using SocketChannel::SocketChannel;

  [[nodiscard]] std::optional<Credentials> credentials() const override { return std::nullopt; }

  [[nodiscard]] std::size_t cheap_batch() const override { return 64; }

  [[nodiscard]] bool is_local() const override {
    const auto peer = IpEndpoint::split(peer_address(), {});
    return peer && peer->is_own();
  }
};

class IncomingTcpChannel final : public TcpChannel {
 public:
  using TcpChannel::TcpChannel;

  [[nodiscard]] Result<Origin> origin(SocketTable& table) const override {
    return tcp_origin(table, descriptor(), TcpSide::accepted);
  }
};

class OutgoingTcpChannel final : public TcpChannel {
 public:
  using TcpChannel::TcpChannel;

  [[nodiscard]] Result<Origin> origin(SocketTable& table) const override {
    return tcp_origin(table, descriptor(), TcpSide::dialled);
  }

  /// With nobody listening on a local port, the kernel may pick that very port as the source, and
  /// the socket then connects to itself.
  Result<bool> establish() override {
    auto connected = SocketChannel::establish();
    if (connected && *connected && local_endpoint(descriptor()).to_string() == peer_address()) {
      const linger reset{.l_onoff = 1, .l_linger = 0};
      ::setsockopt(descriptor(), SOL_SOCKET, SO_LINGER, &reset, sizeof(reset));
      return system_failure("cannot connect to " + peer_address(), ECONNREFUSED);
    }
    return connected;
  }

  /// A live host acknowledges at once, also the probes of a window that its process keeps shut.
  [[nodiscard]] bool is_cut_off() const override {
    tcp_info info{};
    socklen_t size = sizeof(info);
    return ::getsockopt(descriptor(), IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           (info.tcpi_retransmits > 0 || info.tcpi_probes > 1);
  }
};

class TcpListener final : public Listener {
 public:
  TcpListener(Descriptor socket, std::string address)
      : socket_(std::move(socket)), address_(std::move(address)) {}

  [[nodiscard]] std::string address() const override { return address_; }
  [[nodiscard]] int descriptor() const override { return socket_.get(); }

  Result<std::unique_ptr<Channel>> accept() override {
    SocketAddress peer;
    auto socket = accept_socket(socket_, &peer);
    if (!socket) return socket.error();
    if (!*socket) return {nullptr};
    return {
        std::make_unique<IncomingTcpChannel>(std::move(*socket), IpEndpoint::of(peer).to_string())};
  }

 private:
  Descriptor socket_;
  std::string address_;
};

class TcpFamily final : public Family {
 public:
  [[nodiscard]] std::string_view name() const override { return "stcp"; }
  [[nodiscard]] int rank() const override { return 10; }

  [[nodiscard]] Result<std::unique_ptr<Listener>> listen(
      const ListenOptions& options) const override {
    return listen_tcp({.host = options.host});
  }

  [[nodiscard]] Result<std::unique_ptr<Channel>> dial(std::string_view address) const override {
    const auto endpoint = IpEndpoint::split(address, {});
    if (!endpoint) return transport_failed(endpoint.error().note);
    return dial_tcp(*endpoint);
  }
};

}  // namespace

std::shared_ptr<const Family> make_tcp_family() { return std::make_shared<TcpFamily>(); }

Result<std::unique_ptr<Listener>> listen_tcp(const IpEndpoint& endpoint, TcpBinding binding) {
  const auto address = endpoint.to_socket_address();
  if (!address) return address.error();
  auto socket = open_tcp_socket(*address);
  if (!socket) return socket.error();
  if (address->storage.ss_family == AF_INET6) {
    set_option(socket->get(), IPPROTO_IPV6, IPV6_V6ONLY, !binding.takes_ipv4_too);
  }
  if (binding.may_come_later) set_option(socket->get(), IPPROTO_IP, IP_FREEBIND);
  if (::bind(socket->get(), address->get(), address->size) != 0 ||
      ::listen(socket->get(), SOMAXCONN) != 0) {
    return system_failure("cannot listen on " + endpoint.to_string(), errno);
  }
  const IpEndpoint local = local_endpoint(socket->get());
  const IpEndpoint shown{binding.takes_ipv4_too ? "0.0.0.0" : without_zone(local.host), local.port};
  return {std::make_unique<TcpListener>(std::move(*socket), shown.to_string())};
}

Result<std::unique_ptr<Channel>> dial_tcp(const IpEndpoint& endpoint) {
  const auto address = endpoint.to_socket_address();
  if (!address) return address.error();
  auto socket = open_tcp_socket(*address);
  if (!socket) return socket.error();
  return {std::make_unique<OutgoingTcpChannel>(std::move(*socket), *address,
                                               IpEndpoint::of(*address).to_string())};
}

}  // namespace xipc
