#include "libxipc/transports/socket_file.hh"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <atomic>

#include "libxipc/transports/random.hh"
#include "libxipc/transports/socket_access.hh"
#include "libxipc/transports/socket_sweeper.hh"

namespace xipc {
namespace {

class UnixChannel final : public SocketChannel {
 public:
  using SocketChannel::SocketChannel;

  [[nodiscard]] std::size_t cheap_batch() const override { return 18; }
};

constexpr std::size_t longest_path = sizeof(sockaddr_un::sun_path) - 1;

/// Anyone who can read a folder can hold its lock for good, so the wait is short.
bool take_lock(const Descriptor& folder) {
  constexpr int most_milliseconds = 250;
  for (int waited = 0; waited < most_milliseconds; ++waited) {
    if (::flock(folder.get(), LOCK_EX | LOCK_NB) == 0) return true;
    if (errno != EWOULDBLOCK) break;
    ::usleep(1000);
  }
  return false;
}

/// Rises with each fork, in the parent and in the child.
unsigned fork_count() {
  static std::atomic<unsigned> count = 0;
  [[maybe_unused]] static const int once = ::pthread_atfork([] { ++count; }, nullptr, nullptr);
  return count;
}

Result<std::unique_ptr<SocketFile>> listen_at(const std::string& path, int type,
                                              const Accounts& also_admitted) {
  const auto address = unix_address_of(path);
  if (!address) return address.error();
  auto socket = open_stream_socket(AF_UNIX, type);
  if (!socket) return socket.error();

  // The file takes the socket's mode less the umask, so it is never more open than this.
  if (::fchmod(socket->get(), 0600) != 0 ||
      ::bind(socket->get(), address->get(), address->size) != 0) {
    return system_failure("cannot make the socket " + path, errno);
  }
  auto file = std::make_unique<SocketFile>(std::move(*socket), path, also_admitted);
  if (const auto granted = grant_access(path, also_admitted); !granted) return granted.error();
  if (::listen(file->descriptor(), SOMAXCONN) != 0) {
    return system_failure("cannot listen on " + path, errno);
  }
  return file;
}

}  // namespace

Result<std::unique_ptr<SocketFile>> SocketFile::create(const ListenOptions& options, int type) {
  const std::string path = fmt::format("{}{}.{}", socket_path_prefix(options), ::getpid(),
                                       random_hex(socket_name_digits));

  const auto unfit = std::ranges::find_if(path, [](char c) {
    return c <= ' ' || c > '~' || std::string_view(":,+%?").find(c) != std::string_view::npos;
  });
  if (unfit != path.end()) {
    return transport_failed(fmt::format(
        "an XRL cannot carry the '{}' in the socket path \"{}\": set XIPC_RUNTIME_DIR to another "
        "folder",
        *unfit, path));
  }
  SocketSweeper(options).step();
  return listen_at(path, type, options.also_admitted);
}

Result<std::unique_ptr<SocketFile>> SocketFile::create_at(const std::string& path,
                                                          const Accounts& also_admitted) {
  // Two that start together must not both judge the old socket dead, and remove each other's.
  const std::size_t slash = path.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  const Descriptor lock(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) return system_failure("cannot open the folder of " + path, errno);
  if (take_lock(lock) && is_dead_socket(path)) ::unlink(path.c_str());
  return listen_at(path, SOCK_STREAM, also_admitted);
}

SocketFile::SocketFile(Descriptor socket, std::string path, Accounts also_admitted)
    : socket_(std::move(socket)),
      path_(std::move(path)),
      also_admitted_(std::move(also_admitted)),
      forks_before_(fork_count()) {
  struct stat file{};
  if (::lstat(path_.c_str(), &file) == 0) inode_ = file.st_ino;
}

SocketFile::~SocketFile() {
  // The file may have been replaced by another's.
  struct stat file{};
  if (::lstat(path_.c_str(), &file) != 0 || file.st_ino != inode_) return;
  if (fork_count() != forks_before_) {
    socket_ = Descriptor();
    if (!is_dead_socket(path_)) return;
  }
  ::unlink(path_.c_str());
}

bool SocketFile::is_missing() const {
  return ::access(path_.c_str(), F_OK) != 0 && errno == ENOENT;
}

Result<void> SocketFile::make_again() {
  int type = SOCK_STREAM;
  socklen_t size = sizeof(type);
  ::getsockopt(descriptor(), SOL_SOCKET, SO_TYPE, &type, &size);
  const auto fresh = listen_at(path_, type, also_admitted_);
  if (!fresh) return fresh.error();
  if (::dup3((*fresh)->descriptor(), descriptor(), O_CLOEXEC) < 0) {
    return system_failure("cannot listen on " + path_, errno);
  }
  inode_ = std::exchange((*fresh)->inode_, 0);
  forks_before_ = fork_count();
  return {};
}

std::string SocketFile::address() const {
  std::string address = path_;
  std::ranges::replace(address, '/', ':');
  return address;
}

Result<std::unique_ptr<SocketChannel>> SocketFile::accept() const {
  auto socket = accept_socket(socket_);
  if (!socket) return socket.error();
  return {*socket ? std::make_unique<UnixChannel>(std::move(*socket)) : nullptr};
}

Result<SocketAddress> unix_address_of(const std::string& path) {
  if (path.empty() || path.size() > longest_path || path.find('\0') != std::string::npos) {
    return transport_failed(fmt::format("the socket path \"{}\" has {} bytes, and 1 to {} fit",
                                        path, path.size(), longest_path));
  }
  SocketAddress address{.size = sizeof(sockaddr_un)};
  auto* local = reinterpret_cast<sockaddr_un*>(address.get());
  local->sun_family = AF_UNIX;
  std::ranges::copy(path, std::begin(local->sun_path));
  return address;
}

std::string socket_path_of(std::string_view address) {
  std::string path(address);
  std::ranges::replace(path, ':', '/');
  return path;
}

bool socket_file_exists(std::string_view address) {
  return ::access(socket_path_of(address).c_str(), F_OK) == 0 || errno != ENOENT;
}

Result<std::unique_ptr<SocketChannel>> dial_socket_file(const std::string& path) {
  const auto address = unix_address_of(path);
  if (!address) return address.error();
  auto socket = open_stream_socket(AF_UNIX);
  if (!socket) return socket.error();
  return {std::make_unique<UnixChannel>(std::move(*socket), *address, path)};
}

}  // namespace xipc
