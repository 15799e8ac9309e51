#include "libxipc/module/manager_ties.hh"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include <netinet/in.h>
#include <algorithm>
#include <map>
#include "libxipc/base/environment.hh"
#include "libxipc/base/number.hh"
#include "libxipc/transports/ip_endpoint.hh"

namespace xipc {
namespace {

/// A finder that this process embeds has the port too, but its sockets close on exec.
std::optional<IpEndpoint> inherited_tcp_endpoint(int descriptor) {
  SocketAddress address;
  int protocol = 0;
  socklen_t size = sizeof(protocol);
  if (::fcntl(descriptor, F_GETFD) != 0 ||
      ::getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) != 0 ||
      ::getsockname(descriptor, address.get(), &address.size) != 0 ||
      address.storage.ss_family != AF_INET || protocol != IPPROTO_TCP) {
    return std::nullopt;
  }
  return IpEndpoint::of(address);
}

/// Only a socket at the finder's very address is surely the manager's. Then so are those that have
/// its port at the manager's other addresses.
bool close_inherited_finder_sockets(const FinderAddress& finder) {
  if (!finder.path.empty()) return false;
  std::map<int, std::string> hosts;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    const auto number = parse_integer<int>(entry.path().filename().native());
    const auto endpoint = number ? inherited_tcp_endpoint(*number) : std::nullopt;
    if (endpoint && endpoint->port == finder.port) hosts.emplace(*number, endpoint->host);
  }
  if (hosts.empty()) return false;
  const auto finders_host = look_up_host(finder.host);
  const bool is_managers = std::ranges::any_of(hosts, [&](const auto& socket) {
    return socket.second == "0.0.0.0" || (finders_host && socket.second == *finders_host);
  });
  if (!is_managers) return false;
  for (const auto& socket : hosts) ::close(socket.first);
  return true;
}

}  // namespace

bool take_manager_marks(const FinderAddress& finder) {
  constexpr const char* variable = "XIPC_UNDER_MANAGER";
  const bool has_variable = environment_has(variable);
  if (has_variable) ::unsetenv(variable);
  return close_inherited_finder_sockets(finder) || has_variable;
}

OutputReaderWatch::OutputReaderWatch(EventLoop loop, UniqueFunction<void()> on_gone) {
  struct stat output{};
  if (::fstat(STDOUT_FILENO, &output) != 0 || !S_ISFIFO(output.st_mode)) return;

  // Asio would make the program's output non-blocking, so it is given an epoll set in its place.
  // With no events asked for, that reports only the error of a pipe that has no reader.
  poller_ = Descriptor(::epoll_create1(EPOLL_CLOEXEC));
  epoll_event no_events{};
  if (!poller_ || ::epoll_ctl(poller_.get(), EPOLL_CTL_ADD, STDOUT_FILENO, &no_events) != 0) {
    throw SetupError(std::string("cannot watch the router manager: ") + std::strerror(errno));
  }
  watch_ = std::make_unique<DescriptorWatch>(loop, poller_.get(), std::move(on_gone));
  watch_->arm(false);
}

}  // namespace xipc
