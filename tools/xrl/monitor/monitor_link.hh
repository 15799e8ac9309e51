#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "interfaces/messages/xipc_monitor_xif.hh"
#include "libxipc/io/event_loop.hh"
#include "tools/xrl/monitor/call_record.hh"

namespace xipc::tools {

/// The monitor's end of the connection on which one target sends its records.
class MonitorLink {
 public:
  using Filter = xif::xipc_monitor_stream_v0_1::WatchArgs;
  enum class State : std::uint8_t { attaching, watching, ended };

  struct Events {
    std::function<void(const CallRecord&)> record;
    std::function<void(std::uint64_t)> dropped;
    /// Nothing more has come for now. If it gives false, nothing is read until resume().
    std::function<bool()> drained;
  };

  /// `socket_name` is the target's answer to xipc_monitor/0.1/open_monitor_socket.
  MonitorLink(boost::asio::io_context& context, const std::string& socket_name,
              const Filter& filter, Events events);
  MonitorLink(const MonitorLink&) = delete;
  MonitorLink& operator=(const MonitorLink&) = delete;
  ~MonitorLink();

  [[nodiscard]] State state() const;

  void resume();

  /// Why it has ended. Empty if the target has ended, and has sent all that it had.
  [[nodiscard]] const std::string& ending() const;

  /// Asks the target to send what it still has, and to hang up.
  void stop();

 private:
  class Stream;

  std::shared_ptr<Stream> stream_;
};

}  // namespace xipc::tools
