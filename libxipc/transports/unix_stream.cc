#include "libxipc/transports/unix_stream.hh"

#include <sys/un.h>

#include <cstddef>

#include "libxipc/transports/socket_file.hh"

namespace xipc {
namespace {

Result<std::unique_ptr<Channel>> as_channel(Result<std::unique_ptr<SocketChannel>> socket) {
  if (!socket) return socket.error();
  return {std::move(*socket)};
}

class UnixListener final : public Listener {
 public:
  explicit UnixListener(std::unique_ptr<SocketFile> file) : file_(std::move(file)) {}

  [[nodiscard]] std::string address() const override { return file_->address(); }
  [[nodiscard]] int descriptor() const override { return file_->descriptor(); }
  [[nodiscard]] bool has_lost_address() const override { return file_->is_missing(); }
  Result<void> regain_address() override { return file_->make_again(); }
  Result<std::unique_ptr<Channel>> accept() override { return as_channel(file_->accept()); }

 private:
  std::unique_ptr<SocketFile> file_;
};

class AbstractListener final : public Listener {
 public:
  AbstractListener(Descriptor socket, std::string name)
      : socket_(std::move(socket)), name_(std::move(name)) {}

  [[nodiscard]] std::string address() const override { return name_; }
  [[nodiscard]] int descriptor() const override { return socket_.get(); }
  Result<std::unique_ptr<Channel>> accept() override {
    auto socket = accept_socket(socket_);
    if (!socket) return socket.error();
    return {*socket ? std::make_unique<SocketChannel>(std::move(*socket)) : nullptr};
  }

 private:
  Descriptor socket_;
  std::string name_;
};

Result<std::unique_ptr<Listener>> as_listener(Result<std::unique_ptr<SocketFile>> file) {
  if (!file) return file.error();
  return {std::make_unique<UnixListener>(std::move(*file))};
}

class UnixFamily final : public Family {
 public:
  [[nodiscard]] std::string_view name() const override { return "unix"; }
  [[nodiscard]] int rank() const override { return 20; }

  [[nodiscard]] Result<std::unique_ptr<Listener>> listen(
      const ListenOptions& options) const override {
    return as_listener(SocketFile::create(options));
  }

  [[nodiscard]] Result<std::unique_ptr<Channel>> dial(std::string_view address) const override {
    return dial_unix(socket_path_of(address));
  }

  [[nodiscard]] bool can_reach(std::string_view address) const override {
    return socket_file_exists(address);
  }
};

}  // namespace

std::shared_ptr<const Family> make_unix_family() { return std::make_shared<UnixFamily>(); }

Result<std::unique_ptr<Listener>> listen_unix(const std::string& path,
                                              const Accounts& also_admitted) {
  return as_listener(SocketFile::create_at(path, also_admitted));
}

Result<std::unique_ptr<Listener>> listen_abstract(const std::string& name) {
  auto address = unix_address_of("@" + name);
  if (!address) return address.error();
  reinterpret_cast<sockaddr_un*>(address->get())->sun_path[0] = '\0';
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
  auto socket = open_stream_socket(AF_UNIX);
  if (!socket) return socket.error();
  if (::bind(socket->get(), address->get(), size) != 0 || ::listen(socket->get(), SOMAXCONN) != 0) {
    return system_failure("cannot listen on @" + name, errno);
  }
  return {std::make_unique<AbstractListener>(std::move(*socket), name)};
}

Result<std::unique_ptr<Channel>> dial_unix(const std::string& path) {
  return as_channel(dial_socket_file(path));
}

}  // namespace xipc
