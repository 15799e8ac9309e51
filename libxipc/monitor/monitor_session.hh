#pragma once

#include <memory>
#include <optional>
#include <string>

#include "interfaces/messages/xipc_monitor_xif.hh"
#include "libxipc/engine/session.hh"
#include "libxipc/monitor/call_filter.hh"

namespace xipc {

/// The target's end of a monitor's connection. Records that do not fit `max_monitor_bytes` are
/// counted and dropped, so the monitor may read as slowly as it likes.
class MonitorSession final : public Session,
                             public std::enable_shared_from_this<MonitorSession>,
                             private CallObserver {
 public:
  /// Greets the monitor. With a `refusal`, that is all that it ever says.
  MonitorSession(std::shared_ptr<SessionContext> context, std::unique_ptr<Channel> channel,
                 std::string_view class_name, std::string_view refusal);

  [[nodiscard]] Role role() const override { return Role::monitored; }

  /// For the target's end: gives the monitor all that is held for it, and closes. `socket` is the
  /// channel's.
  void part(int socket);

 private:
  using Record = xif::xipc_monitor_stream_v0_1::RecordArgs;
  class Pending;

  std::size_t consume(Bytes input) override;
  void on_serviced() override { report_drops(); }
  void on_tick(Duration elapsed) override;
  [[nodiscard]] Duration time_to_next_check() const override;
  void on_closed(const Error* /*reason*/) override { attachment_.cancel(); }

  [[nodiscard]] bool wants(std::string_view method) const override;
  OnCallEnd observe(const CallStart& call) override;
  void end(Record call, const Outcome& outcome, std::string_view family);

  void handle_message(Bytes payload);
  void start_watching(const xif::xipc_monitor_stream_v0_1::WatchArgs& wish);
  bool has_room();
  void send_record(Record record);
  void report_drops();
  void send_drops();
  template <typename Method>
  void send(const typename Method::Args& args);

  std::optional<CallFilter> filter_;
  Subscription attachment_;
  std::uint64_t last_id_ = 0;
  std::uint64_t dropped_ = 0;
  /// The arguments of the calls that wait to be judged.
  std::size_t held_bytes_ = 0;
};

}  // namespace xipc
