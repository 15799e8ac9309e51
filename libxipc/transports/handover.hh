#pragma once

// What shm and pipe share. A caller connects to a socket file, so only those who may open that file
// get a channel. The target answers with a greeting and the descriptors that will carry the bytes.
// The socket then stays open, for one-byte signals and to reveal the peer's death.

#include <memory>
#include <span>
#include <string_view>

#include "libxipc/transports/family.hh"
#include "libxipc/transports/socket_channel.hh"

namespace xipc {

class ControlSocket {
 public:
  explicit ControlSocket(std::unique_ptr<SocketChannel> socket) : socket_(std::move(socket)) {}

  /// The target's half of the handover, of one or two descriptors.
  Result<void> send(std::string_view greeting, std::span<const Descriptor> descriptors);

  /// The caller's half. False until it has connected, heard exactly `greeting`, and filled `into`.
  Result<bool> receive(std::string_view greeting, std::span<Descriptor> into);

  /// How to wait for receive().
  SleepPlan plan_to_receive() { return socket_->prepare_to_sleep({.read = true}); }

  void signal();

  /// Whether any signals had come. It takes a bounded number, and notes a hang-up.
  bool take_signals();

  /// Whether a hang-up has been noted.
  [[nodiscard]] bool closed() const { return closed_; }

  /// Asks the kernel, and notes the answer.
  bool check_closed();

  [[nodiscard]] int descriptor() const { return socket_->descriptor(); }
  [[nodiscard]] std::optional<Credentials> credentials() const { return socket_->credentials(); }
  [[nodiscard]] Result<Origin> origin(SocketTable& table) const { return socket_->origin(table); }

 private:
  std::unique_ptr<SocketChannel> socket_;
  bool closed_ = false;
};

/// What sets one such family apart.
struct Handover {
  std::string_view name;
  int rank = 0;
  /// Makes the target's end, and sends the caller what it needs.
  Result<std::unique_ptr<Channel>> (*offer)(ControlSocket) = nullptr;
  /// Makes the caller's end, whose establish() receives that.
  std::unique_ptr<Channel> (*await_offer)(ControlSocket) = nullptr;
};

/// For a channel that is made from a ControlSocket, and has `Result<void> offer()`.
template <typename End>
Handover handover_of(std::string_view name, int rank) {
  return {
      .name = name,
      .rank = rank,
      .offer = [](ControlSocket control) -> Result<std::unique_ptr<Channel>> {
        auto end = std::make_unique<End>(std::move(control));
        if (const auto offered = end->offer(); !offered) return offered.error();
        return {std::move(end)};
      },
      .await_offer = [](ControlSocket control) -> std::unique_ptr<Channel> {
        return std::make_unique<End>(std::move(control));
      },
  };
}

std::shared_ptr<const Family> make_handover_family(const Handover& handover);

}  // namespace xipc
