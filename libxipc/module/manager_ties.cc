#include "libxipc/module/manager_ties.hh"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/stat.h>

#include <cstring>
#include <filesystem>

#include "libxipc/base/environment.hh"
#include "libxipc/base/number.hh"
#include "libxipc/transports/ip_endpoint.hh"

namespace xipc {
namespace {

/// A finder that this process embeds has the port too, but its sockets close on exec.
bool is_inherited_socket_on(int descriptor, std::uint16_t port) {
  SocketAddress address;
  if (::fcntl(descriptor, F_GETFD) != 0) return false;
  if (::getsockname(descriptor, address.get(), &address.size) != 0) return false;
  return address.storage.ss_family == AF_INET && IpEndpoint::of(address).port == port;
}

bool close_inherited_finder_sockets(const FinderAddress& finder) {
  if (!finder.path.empty()) return false;
  std::vector<Descriptor> inherited;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    const auto number = parse_integer<int>(entry.path().filename().native());
    if (number && is_inherited_socket_on(*number, finder.port)) inherited.emplace_back(*number);
  }
  return !inherited.empty();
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
