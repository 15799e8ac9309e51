#pragma once

#include <sys/socket.h>

#include <memory>
#include <string>

#include "libxipc/engine/channel.hh"
#include "libxipc/io/fork_guard.hh"
#include "libxipc/transports/descriptor.hh"

namespace xipc {

/// A socket address of any family.
struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
};

/// Non-blocking and close-on-exec, as every descriptor of the library is from its first moment.
Result<Descriptor> open_stream_socket(int address_family, int type = SOCK_STREAM);

/// An empty descriptor if nobody is waiting.
Result<Descriptor> accept_socket(const Descriptor& listener, SocketAddress* peer = nullptr);

/// A stream socket, UNIX or TCP.
class SocketChannel : public Channel {
 public:
  /// For a socket that is connected.
  explicit SocketChannel(Descriptor socket, std::string peer_address = {});

  /// For a fresh socket, which establish() connects.
  SocketChannel(Descriptor socket, const SocketAddress& peer, std::string peer_address);

  Result<bool> establish() override;
  Transfer read(std::span<std::uint8_t> into) override;
  Transfer write(Bytes bytes) override;
  void shutdown_write() override;
  SleepPlan prepare_to_sleep(Interest interest) override;
  bool peer_gone() override;
  [[nodiscard]] std::optional<Credentials> credentials() const override;
  [[nodiscard]] Result<Origin> origin(SocketTable& table) const override;
  [[nodiscard]] bool is_local() const override;
  [[nodiscard]] std::string peer_address() const override { return peer_address_; }

  [[nodiscard]] int descriptor() const { return socket_.get(); }

 private:
  Descriptor socket_;
  ForkGuard fork_guard_{socket_.get()};
  std::string peer_address_;
  /// Set until the socket is connected.
  std::unique_ptr<SocketAddress> connecting_to_;
  bool backlog_full_ = false;
};

}  // namespace xipc
