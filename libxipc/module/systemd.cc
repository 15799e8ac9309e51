#include "libxipc/module/systemd.hh"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstddef>
#include <deque>
#include <limits>

#include "libxipc/base/environment.hh"
#include "libxipc/base/error.hh"
#include "libxipc/transports/socket_channel.hh"

namespace xipc {

SystemdOptions SystemdOptions::from_environment() {
  const auto socket = environment_text("NOTIFY_SOCKET");
  if (!socket) return {};
  const auto watched = environment_number("WATCHDOG_PID", 1, std::numeric_limits<pid_t>::max());
  if (watched && static_cast<pid_t>(*watched) != ::getpid()) return {.socket = *socket};

  constexpr auto longest = std::chrono::floor<std::chrono::microseconds>(Duration::max());
  const auto watchdog = environment_number("WATCHDOG_USEC", 0, longest.count());
  return {.socket = *socket, .watchdog = std::chrono::microseconds(watchdog.value_or(0))};
}

/// systemd keeps this protocol stable, and advises against linking libsystemd for it.
class SystemdNotifier::Socket {
 public:
  Socket(EventLoop loop, const std::string& name) : retry_timer_(loop) {
    const bool is_abstract = name.starts_with('@');
    if (!(is_abstract || name.starts_with('/')) || name.size() >= sizeof(address_.sun_path)) {
      throw SetupError("NOTIFY_SOCKET is " + printable(excerpt(name)) +
                       ", but must start with / or @, and have at most 107 bytes");
    }
    name.copy(address_.sun_path, name.size());
    if (is_abstract) address_.sun_path[0] = '\0';
    address_size_ = offsetof(sockaddr_un, sun_path) + name.size();

    auto socket = open_stream_socket(AF_UNIX, SOCK_DGRAM);
    if (!socket) throw SetupError("NOTIFY_SOCKET: " + socket.error().note);
    socket_ = std::move(*socket);
  }

  /// A message replaces any of its kind that still waits, which bounds the queue.
  void send(std::string_view message) {
    const std::string_view kind = message.substr(0, message.find('='));
    std::erase_if(waiting_, [kind](const std::string& older) { return older.starts_with(kind); });
    waiting_.emplace_back(message);
    flush();
  }

 private:
  /// systemd's queue can be full while a machine boots, and a lost READY would fail the start.
  void flush() {
    constexpr auto retry_delay = std::chrono::milliseconds(50);
    for (; !waiting_.empty(); waiting_.pop_front()) {
      const std::string& message = waiting_.front();
      const auto sent = ::sendto(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL,
                                 reinterpret_cast<const sockaddr*>(&address_), address_size_);
      if (sent < 0 && errno == EAGAIN) return retry_timer_.start(retry_delay, [this] { flush(); });
    }
  }

  sockaddr_un address_{.sun_family = AF_UNIX, .sun_path = {}};
  socklen_t address_size_ = 0;
  Descriptor socket_;
  std::deque<std::string> waiting_;
  Timer retry_timer_;
};

SystemdNotifier::SystemdNotifier(boost::asio::io_context& context, const SystemdOptions& options)
    : watchdog_timer_(EventLoop(context)) {
  if (options.socket.empty()) return;
  socket_ = std::make_unique<Socket>(EventLoop(context), options.socket);
  if (options.watchdog != Duration::zero()) feed_watchdog(options.watchdog / 2);
}

SystemdNotifier::~SystemdNotifier() = default;

void SystemdNotifier::ready() { send("READY=1"); }

void SystemdNotifier::status(std::string_view text) { send("STATUS=" + printable(text)); }

void SystemdNotifier::stopping() {
  send("STOPPING=1");
  watchdog_timer_.cancel();
  socket_.reset();
}

void SystemdNotifier::send(std::string_view message) {
  if (socket_) socket_->send(message);
}

void SystemdNotifier::feed_watchdog(Duration interval) {
  watchdog_timer_.start(interval, [this, interval] {
    send("WATCHDOG=1");
    feed_watchdog(interval);
  });
}

}  // namespace xipc
