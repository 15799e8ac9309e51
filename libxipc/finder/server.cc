#include "libxipc/finder/server.hh"

#include <functional>
#include <map>

#include "interfaces/finder_client_xif.hh"
#include "libxipc/admission/entrance.hh"
#include "libxipc/base/environment.hh"
#include "libxipc/base/split.hh"
#include "libxipc/engine/finder_session.hh"
#include "libxipc/finder/service.hh"
#include "libxipc/io/session_group.hh"
#include "libxipc/monitor/monitor_listener.hh"
#include "libxipc/serving/common_methods.hh"
#include "libxipc/serving/inspection.hh"
#include "libxipc/transports/tls.hh"
#include "libxipc/transports/unix_stream.hh"

namespace xipc::finder {
namespace {

namespace client = xif::finder_client_v0_2;

void send(FinderSession& session, const Notice& notice) {
  // Whatever a client makes of the news is its own affair.
  const auto ignore = [](const auto& /*answer*/) {};
  switch (notice.kind) {
    case Notice::Kind::forget_xrl:
      session.call<client::RemoveXrlFromCacheMethod>(notice.addressee, {notice.subject}, ignore);
      break;
    case Notice::Kind::forget_target:
      session.call<client::RemoveXrlsForTargetFromCacheMethod>(notice.addressee, {notice.subject},
                                                               ignore);
      break;
    case Notice::Kind::tunnel:
      session.call<client::DispatchTunneledXrlMethod>(notice.addressee, {notice.subject}, ignore);
      break;
  }
}

}  // namespace

ServerOptions ServerOptions::from_environment() {
  ServerOptions options{.addresses = {FinderAddress::from_environment()},
                        .limits = Limits::from_environment(),
                        .trace = environment_has("FINDERTRACE"),
                        .admit = environment_text("XIPC_ADMIT").value_or(""),
                        .key_file = environment_text("XIPC_KEY_FILE").value_or("")};
  const std::string more = environment_text("XIPC_FINDER_LISTEN").value_or("");
  try {
    for (std::string_view rest = more; !rest.empty();) {
      const std::string_view text = trimmed(take_until(rest, ','));
      if (text.empty()) continue;
      options.addresses.push_back({.port = options.addresses.front().port});
      options.addresses.back().assign(text);
    }
  } catch (const SetupError& error) {
    throw SetupError(std::string("XIPC_FINDER_LISTEN: ") + error.what());
  }
  return options;
}

class Server::Core : public std::enable_shared_from_this<Core> {
 public:
  Core(EventLoop loop, ServerOptions options)
      : options_(std::move(options)),
        admission_(loop, options_.admit),
        group_(std::make_shared<SessionGroup>(loop, options_.limits, "finder", options_.log_sink)),
        keys_(KeyFile::open(options_.key_file, group_->context())),
        dispatcher_(std::make_shared<Dispatcher>(group_->context())),
        directory_(options_.limits, logger()),
        process_{.name = "finder",
                 .on_shutdown = []() -> Result<void> {
                   return command_failed("only a signal stops the finder");
                 }},
        service_(serve_directory(
            *dispatcher_, directory_, options_.permits,
            {[this] { send_notices_soon(); }, [this] { send_notices(); },
             [this](ClientId id) { return clients_.at(id)->pending_calls() != 0; }})),
        common_methods_(serve_common(*dispatcher_, process_)),
        inspection_(serve_inspection(*dispatcher_, *group_, [this] { return pending_calls(); })),
        monitor_listener_(*dispatcher_, *group_, "finder"),
        entrance_(*group_, admission_,
                  {.admits_host = [this](const std::string& host,
                                         auto /*arrival*/) { return admits(host); },
                   .refusal_message = &FinderSession::refusal_message,
                   .count_connections = [this] { return clients_.size(); },
                   .serve = std::bind_front(&Core::add_client, this)}),
        return_timer_(loop),
        at_loop_shutdown_(loop.at_shutdown([this] { close(); })) {
    if (options_.addresses.empty()) throw SetupError("the finder has no address to listen on");
    for (const FinderAddress& address : std::exchange(options_.addresses, {})) listen(address);
    group_->start([this](Duration /*elapsed*/) { entrance_.stay_reachable(); },
                  [] { return true; });
    await_returns(steps_to_return);
  }

  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() { close(); }

  ServerOptions& options() { return options_; }

  void listen(FinderAddress address) {
    auto listener = listen_at(address);
    if (!listener) throw SetupError(printable(listener.error().note));
    if (const IpEndpoint endpoint{address.host};
        address.path.empty() && !endpoint.is_wildcard() && !endpoint.is_own()) {
      logger().log(
          LogLevel::warning,
          address.host + " is no address of this host yet; the finder answers there once it is");
    }
    entrance_.add(std::move(*listener), address.family());
    options_.addresses.push_back(std::move(address));
  }

 private:
  /// The clients of an earlier finder try again every half second.
  static constexpr Duration return_step = std::chrono::milliseconds(250);
  static constexpr int steps_to_return = 6;

  Logger& logger() { return group_->context()->logger; }

  /// Fills in the numeric host and the real port.
  Result<std::unique_ptr<Listener>> listen_at(FinderAddress& address) {
    if (!address.path.empty()) return listen_unix(address.path, admission_.more());
    const auto host = look_up_host(address.host);
    if (!host) return host.error();
    address.host = *host;
    const IpEndpoint endpoint{*host, address.port};
    const TcpBinding binding{.may_come_later = options_.awaits_addresses};
    auto listener =
        address.is_tls ? listen_tls(endpoint, keys_, binding) : listen_tcp(endpoint, binding);
    if (listener) address.port = IpEndpoint::split((*listener)->address(), {})->port;
    return listener;
  }

  /// In steps, so that a time in which the finder does not run counts for little.
  void await_returns(int steps) {
    if (steps == 0) {
      service_->stop_awaiting_returns();
    } else {
      return_timer_.start(return_step, [this, steps] { await_returns(steps - 1); });
    }
  }

  [[nodiscard]] std::size_t pending_calls() const {
    std::size_t calls = 0;
    for (const auto& client : clients_) calls += client.second->pending_calls();
    return calls;
  }

  void close() {
    entrance_.close();
    monitor_listener_.close();
    group_->context()->tasks.close();
    group_->stop();
    return_timer_.cancel();
  }

  [[nodiscard]] Result<bool> admits(const std::string& host) const {
    if (options_.permits.admits(host)) return true;
    return unpermitted_host(host);
  }

  void add_client(std::unique_ptr<Channel> channel, std::string_view family) {
    const auto session = std::make_shared<FinderSession>(
        group_->context(), std::move(channel), family, dispatcher_, FinderSession::Role::finder);
    const ClientId id = session->peer().connection_id;
    session->set_tracing(options_.trace);
    session->set_events({.closed = [this, id](const Error& /*reason*/) {
      clients_.erase(id);
      directory_.remove_client(id);
      send_notices();
    }});
    clients_.emplace(id, session);
    group_->run(session);
  }

  /// XORP's clients expect the reply to a watch before its first event.
  void send_notices_soon() {
    if (!std::exchange(notices_due_, true)) {
      group_->loop().post(weak_call(*this, &Core::send_notices));
    }
  }

  void send_notices() {
    notices_due_ = false;
    for (const Notice& notice : directory_.take_notices()) {
      const auto* session = find_in(clients_, notice.client);
      if (session != nullptr && (*session)->is_open()) send(**session, notice);
    }
  }

  ServerOptions options_;
  Admission admission_;
  std::shared_ptr<SessionGroup> group_;
  std::shared_ptr<KeyFile> keys_;
  std::shared_ptr<Dispatcher> dispatcher_;
  Directory directory_;
  ProcessState process_;
  std::unique_ptr<DirectoryService> service_;
  std::vector<Subscription> common_methods_;
  std::vector<Subscription> inspection_;
  MonitorListener monitor_listener_;
  Entrance entrance_;
  std::map<ClientId, std::shared_ptr<FinderSession>> clients_;
  bool notices_due_ = false;
  Timer return_timer_;
  Subscription at_loop_shutdown_;
};

Server::Server(boost::asio::io_context& context, ServerOptions options)
    : core_(std::make_shared<Core>(EventLoop(context), std::move(options))) {}

Server::~Server() = default;

const std::vector<FinderAddress>& Server::addresses() const { return core_->options().addresses; }

void Server::listen(FinderAddress address) { core_->listen(std::move(address)); }

Permits& Server::permits() { return core_->options().permits; }

}  // namespace xipc::finder
