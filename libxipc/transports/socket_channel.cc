#include "libxipc/transports/socket_channel.hh"

#include <poll.h>

#include "libxipc/io/standard_descriptors.hh"
#include "libxipc/transports/user_database.hh"

namespace xipc {

Result<Descriptor> open_stream_socket(int address_family, int type) {
  reserve_standard_descriptors();
  Descriptor socket(::socket(address_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return system_failure("cannot open a socket", errno);
  return socket;
}

Result<Descriptor> accept_socket(const Descriptor& listener, SocketAddress* peer) {
  reserve_standard_descriptors();
  Descriptor socket(::accept4(listener.get(), peer != nullptr ? peer->get() : nullptr,
                              peer != nullptr ? &peer->size : nullptr,
                              SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
    return system_failure("cannot accept", errno);
  }
  return socket;
}

SocketChannel::SocketChannel(Descriptor socket, std::string peer_address)
    : socket_(std::move(socket)), peer_address_(std::move(peer_address)) {}

SocketChannel::SocketChannel(Descriptor socket, const SocketAddress& peer, std::string peer_address)
    : socket_(std::move(socket)),
      peer_address_(std::move(peer_address)),
      connecting_to_(std::make_unique<SocketAddress>(peer)) {}

Result<bool> SocketChannel::establish() {
  if (!connecting_to_) return true;
  const auto connect = [this] {
    return ::connect(socket_.get(), connecting_to_->get(), connecting_to_->size) == 0 ? 0 : errno;
  };
  // Asking again is how a connect in progress reports its outcome. On this host it has one at once.
  int error = connect();
  if (error == EINPROGRESS) error = connect();
  // A UNIX socket's EAGAIN is a full backlog. Nothing is in progress, though it polls as writable.
  backlog_full_ = error == EAGAIN;
  if (backlog_full_ || error == EALREADY || error == EINTR) return false;
  if (error != 0 && error != EISCONN) {
    Error failure = system_failure("cannot connect to " + peer_address_, error);
    if (error == EACCES && connecting_to_->storage.ss_family == AF_UNIX) {
      failure.note += std::string("; ") + how_to_admit;
    }
    return failure;
  }
  connecting_to_.reset();
  return true;
}

Transfer SocketChannel::read(std::span<std::uint8_t> into) {
  if (into.empty()) return {};
  return transfer_of(::recv(socket_.get(), into.data(), into.size(), 0));
}

Transfer SocketChannel::write(Bytes bytes) {
  if (bytes.empty()) return {};
  return transfer_of(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
}

void SocketChannel::shutdown_write() { ::shutdown(socket_.get(), SHUT_WR); }

SleepPlan SocketChannel::prepare_to_sleep(Interest interest) {
  if (backlog_full_) return {.retry_soon = true};
  if (connecting_to_) interest = {.write = true};
  SleepPlan plan;
  if (interest.read) plan.wait_readable(socket_.get());
  if (interest.write) plan.wait_writable(socket_.get());
  return plan;
}

bool SocketChannel::peer_gone() {
  // With no events asked for, poll reports only a hang-up or an error.
  pollfd state{.fd = socket_.get(), .events = 0, .revents = 0};
  return ::poll(&state, 1, 0) > 0;
}

bool SocketChannel::is_local() const { return backlog_full_ || Channel::is_local(); }

std::optional<Credentials> SocketChannel::credentials() const {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
      peer.uid == static_cast<uid_t>(-1)) {
    return std::nullopt;
  }
  return Credentials{.uid = peer.uid, .gid = peer.gid, .pid = peer.pid};
}

Result<Origin> SocketChannel::origin(SocketTable& table) const {
  auto origin = Channel::origin(table);
  if (origin->user == 0U) return origin;
  // The first attempt learns the size, unless the peer has no other groups.
  socklen_t size = 0;
  if (::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERGROUPS, nullptr, &size) == 0 ||
      errno != ERANGE) {
    return origin;
  }
  std::vector<gid_t> groups(size / sizeof(gid_t));
  if (::getsockopt(socket_.get(), SOL_SOCKET, SO_PEERGROUPS, groups.data(), &size) == 0) {
    origin->groups.insert(origin->groups.end(), groups.begin(), groups.end());
  }
  return origin;
}

}  // namespace xipc
