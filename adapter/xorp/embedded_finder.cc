// Puts libxipc's finder in the place of the one inside XORP's manager, or of XORP's own finder
// program. That one drops a daemon which is slow for 30 s, and none of them registers again.
//
// XORP still listens, accepts and admits, so its options keep their meaning. Only the connections
// come to us, and its own finder never has a client.

#include <cstring>
#include <map>

#include "adapter/xorp/daemon_options.hh"
#include "adapter/xorp/host_loop.hh"
#include "adapter/xorp/original.hh"
#include "finder/server.hh"
#include "libxipc/engine/environment.hh"

namespace xipc::adapter {
namespace {

finder::ServerOptions server_options() {
  pass_over_bad_numbers();
  finder::ServerOptions options{.addresses = {},
                                .limits = Limits::from_environment(),
                                .log_sink = log_to_xorp,
                                .trace = environment_has("FINDERTRACE")};
  options.limits.waits_for_local_peers = is_running_daemon;
  return options;
}

bool stay_scheduled() { return true; }

class EmbeddedFinder {
 public:
  explicit EmbeddedFinder(::EventLoop& host)
      : loop_(HostLoop::of(host)),
        server_(loop_->guest().context(), server_options()),
        standing_timer_(host.new_periodic(TimeVal(3600, 0), callback(stay_scheduled))) {
    note_service("finder");
  }

  void adopt(int socket) {
    copy_permits();
    if (const auto adopted = server_.adopt(socket); !adopted) {
      log_to_xorp(LogLevel::warning, adopted.error().note);
    }
  }

 private:
  /// Clients can ask whom the finder admits.
  void copy_permits() {
    finder::Permits& permits = server_.permits() = {};
    for (const auto& host : permitted_ipv4_hosts()) permits.add_host(host.str()).value();
    for (const auto& host : permitted_ipv6_hosts()) permits.add_host(host.str()).value();
    for (const auto& net : permitted_ipv4_nets()) permits.add_net(net.str()).value();
    for (const auto& net : permitted_ipv6_nets()) permits.add_net(net.str()).value();
  }

  std::shared_ptr<HostLoop> loop_;
  finder::Server server_;
  /// The manager waits for its modules to stop only while its loop has a timer, as it always has
  /// with XORP's finder.
  XorpTimer standing_timer_;
};

struct Binding {
  const FinderMessengerManager* replaced;
  std::shared_ptr<EmbeddedFinder> finder;
};

/// The listeners that have brought a connection. It is never destroyed, since a program may exit
/// with its loop still running.
auto& bindings() {
  static auto& all = *new std::map<const FinderTcpListenerBase*, Binding>;
  return all;
}

EmbeddedFinder& finder_behind(const FinderTcpListenerBase& listener,
                              const FinderMessengerManager& replaced, ::EventLoop& host) {
  const auto sibling = std::ranges::find(bindings(), &replaced,
                                         [](const auto& bound) { return bound.second.replaced; });
  const auto finder =
      sibling != bindings().end() ? sibling->second.finder : std::make_shared<EmbeddedFinder>(host);
  bindings().try_emplace(&listener, Binding{&replaced, finder});
  return *finder;
}

}  // namespace
}  // namespace xipc::adapter

using namespace xipc::adapter;

bool FinderTcpListener::connection_event(XorpFd socket) {
  // The class itself is in a library that most programs do not load.
  if (std::strcmp(typeid(_mm).name(), "6Finder") != 0) {
    return original<bool(FinderTcpListener*, XorpFd)>(
        "_ZN17FinderTcpListener16connection_eventE6XorpFd")(this, socket);
  }
  try {
    finder_behind(*this, _mm, eventloop()).adopt(socket.getSocket());
    return true;
  } catch (const xipc::SetupError& error) {
    log_to_xorp(xipc::LogLevel::warning, error.what());
    return false;
  }
}

/// A listener's destructor disables it.
void FinderTcpListenerBase::set_enabled(bool enabled) {
  original<void(FinderTcpListenerBase*, bool)>("_ZN21FinderTcpListenerBase11set_enabledEb")(
      this, enabled);
  if (!enabled) bindings().erase(this);
}
