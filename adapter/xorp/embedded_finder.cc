// Puts libxipc's finder in the place of the one inside XORP's manager, or of XORP's own finder
// program. That one admits every user of the host, drops a daemon which is slow for 30 s, and leaks
// its port to the modules.
//
// XORP still reads its options, and makes a listener for each address. But ours is the finder that
// listens there, and XORP's own never has a client.

#include <fcntl.h>

#include <cstring>
#include <map>

#include "adapter/xorp/daemon_options.hh"
#include "adapter/xorp/host_loop.hh"
#include "adapter/xorp/original.hh"
#include "libxipc/base/environment.hh"
#include "libxipc/finder/server.hh"

namespace xipc::adapter {
namespace {

constexpr const char* address_variable = "XORP_FINDER_SERVER_ADDRESS";

/// Set while XORP makes its first listener, if that is to be at an address that it cannot read.
std::optional<std::string> address_beyond_xorp;

finder::ServerOptions server_options(const FinderAddress& address) {
  pass_over_bad_numbers();
  finder::ServerOptions options = finder::ServerOptions::from_environment();
  options.addresses.front() = address;
  // The router may itself be what gives its interfaces those of XIPC_FINDER_LISTEN.
  options.awaits_addresses = options.addresses.size() > 1;
  options.log_sink = log_to_xorp;
  options.limits.waits_for_local_peers = is_running_daemon;
  finder::Permits& permits = options.permits;
  for (const auto& host : permitted_ipv4_hosts()) permits.add_host(host.str()).value();
  for (const auto& host : permitted_ipv6_hosts()) permits.add_host(host.str()).value();
  for (const auto& net : permitted_ipv4_nets()) permits.add_net(net.str()).value();
  for (const auto& net : permitted_ipv6_nets()) permits.add_net(net.str()).value();
  return options;
}

bool stay_scheduled() { return true; }

class EmbeddedFinder {
 public:
  EmbeddedFinder(::EventLoop& host, const FinderAddress& address)
      : loop_(HostLoop::of(host)),
        server_(loop_->guest().context(), server_options(address)),
        standing_timer_(host.new_periodic(TimeVal(3600, 0), callback(stay_scheduled))) {
    note_service("finder");
  }

  finder::Server& server() { return server_; }

 private:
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

/// The listeners that we stand in for. It is never destroyed, since a program may exit with its
/// loop still running.
auto& bindings() {
  static auto& all = *new std::map<const FinderTcpListenerBase*, Binding>;
  return all;
}

void stand_in_for(const FinderTcpListenerBase& listener, const FinderMessengerManager& replaced,
                  ::EventLoop& host) {
  FinderAddress address{.host = listener.address().str(), .port = listener.port()};
  if (address_beyond_xorp) address.assign(*address_beyond_xorp);
  const auto sibling = std::ranges::find(bindings(), &replaced,
                                         [](const auto& bound) { return bound.second.replaced; });
  if (sibling == bindings().end()) {
    bindings().emplace(&listener,
                       Binding{&replaced, std::make_shared<EmbeddedFinder>(host, address)});
  } else {
    sibling->second.finder->server().listen(address);
    bindings().emplace(&listener, sibling->second);
  }
}

/// The class itself is in a library that most programs do not load.
bool is_finder(const FinderMessengerManager& manager) {
  return std::strcmp(typeid(manager).name(), "6Finder") == 0;
}

}  // namespace
}  // namespace xipc::adapter

using namespace xipc::adapter;

/// The base class cannot be kept from listening. So it gets any free port, and loses that at once.
FinderTcpListener::FinderTcpListener(EventLoop& loop, FinderMessengerManager& manager,
                                     XrlCmdMap& commands, IPv4 address, std::uint16_t port,
                                     bool enabled)
    : FinderTcpListenerBase(loop, address, enabled && is_finder(manager) ? 0 : port,
                            enabled && !is_finder(manager)),
      _mm(manager),
      _cmds(commands) {
  if (!enabled || !is_finder(manager)) return;
  ::shutdown(_lsock.getSocket(), SHUT_RDWR);
  ::fcntl(_lsock.getSocket(), F_SETFD, FD_CLOEXEC);
  _port = port;
  try {
    stand_in_for(*this, manager, loop);
  } catch (const xipc::SetupError& error) {
    xorp_throw(InvalidPort, error.what());
  }
}

/// A listener's destructor disables it.
void FinderTcpListenerBase::set_enabled(bool enabled) {
  original<void(FinderTcpListenerBase*, bool)>("_ZN21FinderTcpListenerBase11set_enabledEb")(
      this, enabled);
  if (!enabled) bindings().erase(this);
}

/// FinderServer's constructor, by its name alone, as most programs do not load its library either.
void construct_finder_server(void* server, EventLoop& loop, IPv4 address,
                             std::uint16_t port) asm("_ZN12FinderServerC1ER9EventLoop4IPv4t");

/// XORP takes only an IPv4 address from the variable, where its daemons now take any of ours.
void construct_finder_server(void* server, EventLoop& loop, IPv4 address, std::uint16_t port) {
  pass_over_bad_addresses();
  address_beyond_xorp = xipc::environment_text(address_variable);
  if (address_beyond_xorp && xipc::Ipv4::parse(*address_beyond_xorp)) address_beyond_xorp.reset();
  if (address_beyond_xorp) ::unsetenv(address_variable);
  const xipc::Subscription afterwards([] {
    if (address_beyond_xorp) ::setenv(address_variable, address_beyond_xorp->c_str(), 1);
    address_beyond_xorp.reset();
  });
  original<decltype(construct_finder_server)>("_ZN12FinderServerC1ER9EventLoop4IPv4t")(
      server, loop, address, port);
}
