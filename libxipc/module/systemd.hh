#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/engine/limits.hh"
#include "libxipc/io/timer.hh"

namespace xipc {

struct XIPC_API SystemdOptions {
  /// What systemd asked of this process. Throws SetupError for a bad value.
  static SystemdOptions from_environment();

  /// NOTIFY_SOCKET: a path, or an abstract address after `@`. If it is empty, nothing is sent.
  std::string socket{};
  /// WATCHDOG_USEC, unless WATCHDOG_PID names another process. Zero is no watchdog.
  Duration watchdog{};
};

/// Tells systemd how a service of Type=notify is doing. It feeds the watchdog from the io_context,
/// so a handler that hangs gets the process restarted. It never waits for systemd.
class XIPC_API SystemdNotifier {
 public:
  /// Throws SetupError if the socket's name cannot be an address.
  SystemdNotifier(boost::asio::io_context& context, const SystemdOptions& options);
  SystemdNotifier(const SystemdNotifier&) = delete;
  SystemdNotifier& operator=(const SystemdNotifier&) = delete;
  ~SystemdNotifier();

  void ready();

  /// The line that `systemctl status` shows.
  void status(std::string_view text);

  /// Nothing is sent after this, so that the io_context can run out of work.
  void stopping();

 private:
  class Socket;

  void send(std::string_view message);
  void feed_watchdog(Duration interval);

  std::unique_ptr<Socket> socket_;
  Timer watchdog_timer_;
};

}  // namespace xipc
