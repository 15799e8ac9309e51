#include "libxipc/monitor/monitor_listener.hh"

#include <fmt/format.h>
#include <unistd.h>

#include "libxipc/monitor/monitor_session.hh"
#include "libxipc/transports/random.hh"
#include "libxipc/transports/unix_stream.hh"

namespace xipc {

namespace monitor = xif::xipc_monitor_v0_1;

MonitorListener::MonitorListener(MethodHost& host, SessionGroup& group, std::string class_name)
    : group_(group), class_name_(std::move(class_name)) {
  methods_.push_back(serve<monitor::OpenMonitorSocketMethod>(
      host, [this](NoArgs, Responder<monitor::OpenMonitorSocketReply> responder) {
        if (const auto opened = open()) {
          responder.reply(monitor::OpenMonitorSocketReply{socket_name_});
        } else {
          responder.fail(command_failed(opened.error().note));
        }
      }));
  methods_.push_back(serve<monitor::GetMonitoredPidMethod>(
      host, [](NoArgs, Responder<monitor::GetMonitoredPidReply> responder) {
        responder.reply(monitor::GetMonitoredPidReply{static_cast<std::uint32_t>(::getpid())});
      }));
  methods_.push_back(serve<monitor::SetSlowHandlerTimeMethod>(
      host, [this](const monitor::SetSlowHandlerTimeArgs& args, Responder<void> responder) {
        group_.context()->limits.slow_handler_time = std::chrono::milliseconds(args.milliseconds);
        responder.reply();
      }));
}

void MonitorListener::close() {
  acceptor_.reset();
  for (const auto& [socket, session] : std::exchange(monitors_, {})) session->part(socket);
}

/// An abstract socket needs no folder that can be written, and leaves no file behind.
Result<void> MonitorListener::open() {
  if (acceptor_) return {};
  constexpr std::size_t digits = 12;
  socket_name_ = fmt::format("xipc.monitor.{}.{}", ::getpid(), random_hex(digits));
  auto listener = listen_abstract(socket_name_);
  if (!listener) return listener.error();
  acceptor_ = std::make_shared<Acceptor>(
      group_.loop(), group_.context(), std::move(*listener),
      [this](std::unique_ptr<Channel> channel) { admit(std::move(channel)); });
  acceptor_->start();
  return {};
}

void MonitorListener::admit(std::unique_ptr<Channel> channel) {
  const std::string refusal = reason_to_refuse(*channel);
  const int socket = channel->prepare_to_sleep({.read = true}).waits[0].descriptor;
  const auto session =
      std::make_shared<MonitorSession>(group_.context(), std::move(channel), class_name_, refusal);
  if (refusal.empty()) {
    monitors_[socket] = session;
    group_.run(session, {}, [this, socket] { monitors_.erase(socket); });
    return;
  }
  group_.context()->logger.warn("refused monitors", "refusing a monitor: " + refusal);
  // This writes the greeting, for which a new socket has room. So a stranger gets no turn.
  session->service();
  session->abandon();
}

std::string MonitorListener::reason_to_refuse(const Channel& channel) const {
  const auto credentials = channel.credentials();
  if (!credentials || (credentials->uid != 0 && credentials->uid != ::geteuid())) {
    return "only the target's own user, or root, may monitor it";
  }
  if (monitors_.size() >= most_monitors) {
    return fmt::format("the limit of {} monitors is reached", most_monitors);
  }
  return {};
}

}  // namespace xipc
