#pragma once

// Monitors come in by a UNIX socket of their own, whatever families the target has. So the kernel
// says whose they are, and their records are not calls that a monitor would see in turn.

#include <memory>
#include <string>
#include <vector>

#include <map>
#include "libxipc/dispatch/method_host.hh"
#include "libxipc/io/acceptor.hh"
#include "libxipc/io/session_group.hh"

namespace xipc {

class MonitorSession;

/// Offers xipc_monitor/0.1, and admits monitors. It has no socket until one asks for it.
class MonitorListener {
 public:
  static constexpr std::size_t most_monitors = 8;

  MonitorListener(MethodHost& host, SessionGroup& group, std::string class_name);
  MonitorListener(const MonitorListener&) = delete;
  MonitorListener& operator=(const MonitorListener&) = delete;
  ~MonitorListener() = default;

  /// Stops listening, and gives each monitor its last records.
  void close();

 private:
  Result<void> open();
  void admit(std::unique_ptr<Channel> channel);
  [[nodiscard]] std::string reason_to_refuse(const Channel& channel) const;

  SessionGroup& group_;
  std::string class_name_;
  std::string socket_name_;
  std::shared_ptr<Acceptor> acceptor_;
  /// By their sockets.
  std::map<int, std::shared_ptr<MonitorSession>> monitors_;
  std::vector<Subscription> methods_;
};

}  // namespace xipc
