#include "libxipc/transports/handover.hh"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "libxipc/transports/parcel.hh"
#include "libxipc/transports/socket_file.hh"

namespace xipc {
namespace {

class HandoverListener final : public Listener {
 public:
  HandoverListener(std::unique_ptr<SocketFile> file, const Handover& handover)
      : file_(std::move(file)), handover_(handover) {}

  [[nodiscard]] std::string address() const override { return file_->address(); }
  [[nodiscard]] int descriptor() const override { return file_->descriptor(); }
  [[nodiscard]] bool has_lost_address() const override { return file_->is_missing(); }
  Result<void> regain_address() override { return file_->make_again(); }

  Result<std::unique_ptr<Channel>> accept() override {
    auto socket = file_->accept();
    if (!socket) return socket.error();
    if (!*socket) return {nullptr};
    return handover_.offer(ControlSocket(std::move(*socket)));
  }

 private:
  std::unique_ptr<SocketFile> file_;
  Handover handover_;
};

class HandoverFamily final : public Family {
 public:
  explicit HandoverFamily(const Handover& handover) : handover_(handover) {}

  [[nodiscard]] std::string_view name() const override { return handover_.name; }
  [[nodiscard]] int rank() const override { return handover_.rank; }

  [[nodiscard]] Result<std::unique_ptr<Listener>> listen(
      const ListenOptions& options) const override {
    auto file = SocketFile::create(options);
    if (!file) return file.error();
    return {std::make_unique<HandoverListener>(std::move(*file), handover_)};
  }

  [[nodiscard]] Result<std::unique_ptr<Channel>> dial(std::string_view address) const override {
    auto socket = dial_socket_file(socket_path_of(address));
    if (!socket) return socket.error();
    return handover_.await_offer(ControlSocket(std::move(*socket)));
  }

  [[nodiscard]] bool can_reach(std::string_view address) const override {
    return socket_file_exists(address);
  }

 private:
  Handover handover_;
};

}  // namespace

Result<void> ControlSocket::send(std::string_view greeting,
                                 std::span<const Descriptor> descriptors) {
  std::string text(greeting);
  Parcel parcel(text.data(), text.size());
  parcel.attach(descriptors);
  // A caller that has left already is no reason to pause accepting. Its channel simply ends.
  if (::sendmsg(descriptor(), parcel.header(), MSG_NOSIGNAL) < 0 && errno != EPIPE) {
    return system_failure("cannot hand a channel to a caller", errno);
  }
  return {};
}

Result<bool> ControlSocket::receive(std::string_view greeting, std::span<Descriptor> into) {
  if (auto connected = socket_->establish(); !connected || !*connected) return connected;

  // Signals may follow the greeting at once, and must stay in the socket.
  std::string text(greeting.size(), '\0');
  Parcel parcel(text.data(), text.size());
  const Transfer got = transfer_of(::recvmsg(descriptor(), parcel.header(), MSG_CMSG_CLOEXEC));
  const auto refuse = [&](std::string_view reason) {
    return transport_failed(fmt::format("{} {}", socket_->peer_address(), reason));
  };
  if (got.ended) return refuse("hung up before it handed over a channel");
  if (got.bytes == 0) return false;

  std::vector<Descriptor> descriptors = parcel.detach();
  if (const auto heard = text.substr(0, got.bytes); heard != greeting) {
    return refuse(fmt::format("greets with {}, not {}", excerpt(heard), excerpt(greeting)));
  }
  if (descriptors.size() < into.size() && (parcel.header()->msg_flags & MSG_CTRUNC) != 0) {
    return system_failure("cannot take a channel from " + socket_->peer_address(), EMFILE);
  }
  if (descriptors.size() != into.size()) {
    return refuse(fmt::format("handed over the wrong number of descriptors, not {}", into.size()));
  }
  std::ranges::move(descriptors, into.begin());
  return true;
}

void ControlSocket::signal() {
  // If the socket is full the peer has signals enough, and a hang-up is noticed by reading.
  socket_->write(bytes_of("!"));
}

bool ControlSocket::take_signals() {
  std::array<std::uint8_t, 256> signals{};
  const Transfer got = socket_->read(signals);
  // A reset says only that the peer left a signal unread, so it is a hang-up like any other.
  if (got.ended) closed_ = true;
  return got.bytes > 0;
}

bool ControlSocket::check_closed() {
  closed_ = closed_ || socket_->peer_gone();
  return closed_;
}

std::shared_ptr<const Family> make_handover_family(const Handover& handover) {
  return std::make_shared<HandoverFamily>(handover);
}

}  // namespace xipc
