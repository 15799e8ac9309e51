#pragma once

// Monitors come in by a UNIX socket of their own, whatever families the target has. So the kernel
// says whose they are, and their records are not calls that a monitor would see in turn.

#include <memory>
#include <string>
#include <vector>

#include "libxipc/dispatch/method_host.hh"
#include "libxipc/io/acceptor.hh"
#include "libxipc/io/session_group.hh"

namespace xipc {

/// Offers xipc_monitor/0.1, and admits monitors. It has no socket until one asks for it.
class MonitorListener {
 public:
  static constexpr std::size_t most_monitors = 8;

  MonitorListener(MethodHost& host, SessionGroup& group, std::string class_name);
  MonitorListener(const MonitorListener&) = delete;
  MonitorListener& operator=(const MonitorListener&) = delete;
  ~MonitorListener() = default;

  /// Stops listening. The monitors that are attached last as long as the group.
  void close() { acceptor_.reset(); }

 private:
  Result<void> open();
  void admit(std::unique_ptr<Channel> channel);
  [[nodiscard]] std::string reason_to_refuse(const Channel& channel) const;

  SessionGroup& group_;
  std::string class_name_;
  std::string socket_name_;
  std::shared_ptr<Acceptor> acceptor_;
  std::size_t monitors_ = 0;
  std::vector<Subscription> methods_;
};

}  // namespace xipc
