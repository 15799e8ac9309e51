#pragma once

// UNIX sockets in the file system: their names and removal.

#include <sys/types.h>

#include <memory>
#include <string>
#include <string_view>

#include "libxipc/transports/family.hh"
#include "libxipc/transports/socket_channel.hh"

namespace xipc {

/// A listening socket with mode 0660, in group xorp where that exists. Of the processes that
/// share it after a fork, the last to destroy it removes its file.
class SocketFile {
 public:
  /// Listens at `xrl.<class>.<pid>.<random>`, after one step of sweeping, which is all that
  /// an ordinary folder needs.
  static Result<std::unique_ptr<SocketFile>> create(const ListenOptions& options,
                                                    int type = SOCK_STREAM);

  /// Listens at a well-known path. It replaces a dead socket, and never a live one.
  static Result<std::unique_ptr<SocketFile>> create_at(const std::string& path,
                                                       const Accounts& also_admitted = {});

  SocketFile(Descriptor socket, std::string path, Accounts also_admitted);
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  ~SocketFile();

  [[nodiscard]] int descriptor() const { return socket_.get(); }
  [[nodiscard]] const std::string& path() const { return path_; }

  /// The path as XRLs carry it, with `:` for each `/`.
  [[nodiscard]] std::string address() const;

  /// Null if nobody is waiting.
  [[nodiscard]] Result<std::unique_ptr<SocketChannel>> accept() const;

  /// Whether its file has been deleted, as by a cleaner of old files.
  [[nodiscard]] bool is_missing() const;

  /// Puts a new socket at the same path, under the same descriptor number.
  Result<void> make_again();

 private:
  Descriptor socket_;
  std::string path_;
  Accounts also_admitted_;
  ino_t inode_ = 0;
  unsigned forks_before_;
};

/// Fails, naming the path, if it does not fit.
Result<SocketAddress> unix_address_of(const std::string& path);

/// The inverse of SocketFile::address().
std::string socket_path_of(std::string_view address);

/// False only if nothing is at that address, as is so for a socket on another host.
bool socket_file_exists(std::string_view address);

/// The channel's establish() makes the connection.
Result<std::unique_ptr<SocketChannel>> dial_socket_file(const std::string& path);

}  // namespace xipc
