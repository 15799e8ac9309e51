// XORP's XrlRouter, on a DaemonRouter. Daemons derive from it, so its layout stays as it is, and
// its pointer to a finder client holds our state instead.

#include <fmt/format.h>

#include "adapter/bridge/daemon_router.hh"
#include "adapter/xorp/atom_writer.hh"
#include "adapter/xorp/daemon_callback.hh"
#include "adapter/xorp/daemon_handler.hh"
#include "adapter/xorp/daemon_options.hh"
#include "adapter/xorp/ending_fea.hh"
#include "adapter/xorp/host_loop.hh"
#include "adapter/xorp/original.hh"

namespace xipc::adapter {
namespace {

IPv4 look_up_finder(const char* host) {
  if (host == nullptr) return FinderConstants::FINDER_DEFAULT_HOST();
  in_addr address{};
  if (!address_lookup(host, address)) {
    xorp_throw(InvalidAddress, fmt::format("cannot find the finder's host {}", host));
  }
  return IPv4(address);
}

struct State {
  State(::EventLoop& host, const char* class_name, RouterOptions options,
        DaemonRouter::Events events)
      : finder(options.finder),
        loop(HostLoop::of(host)),
        daemon(*loop, tidy_name(class_name), std::move(options), std::move(events)) {}

  FinderAddress finder;
  std::shared_ptr<HostLoop> loop;
  DaemonRouter daemon;
  std::map<std::string, Subscription> methods;
};

State& state_in(FinderClient* slot) { return *reinterpret_cast<State*>(slot); }

}  // namespace
}  // namespace xipc::adapter

using namespace xipc::adapter;

XrlRouter::XrlRouter(EventLoop& loop, const char* class_name, const char* finder_host,
                     std::uint16_t finder_port)
    : XrlRouter(loop, class_name, look_up_finder(finder_host), finder_port) {}

XrlRouter::XrlRouter(EventLoop& loop, const char* class_name, IPv4 finder_host,
                     std::uint16_t finder_port)
    : XrlDispatcher(class_name), _e(loop), _fxt(nullptr), _fac(nullptr), _finalized(false) {
  try {
    auto* const state = new State(loop, class_name, options_for(finder_host, finder_port),
                                  {.connected = [this] { finder_connect_event(); },
                                   .ready = [this] { finder_ready_event(_instance_name); },
                                   .disconnected = [this] { finder_disconnect_event(); }});
    _fc = reinterpret_cast<FinderClient*>(state);
    if (this->class_name() == "rtrmgr") mark_children_as_modules();
    if (is_module()) state->daemon.outlive_finder_if(is_running_daemon);
    // The library's own way to obey would close the router behind the daemon's back.
    state->daemon.router().on_shutdown([] {}).detach();
    _instance_name = state->daemon.router().instance_name();
  } catch (const xipc::SetupError& error) {
    // No daemon expects this exception, so it would end in an abort.
    fmt::print(stderr, "xipc_run: {}: {}\n", xipc::printable(class_name), error.what());
    std::exit(EXIT_FAILURE);
  }
}

XrlRouter::~XrlRouter() { delete &state_in(_fc); }

/// XORP would open its own listeners here.
void XrlStdRouter::construct(bool /*unix_socket*/) { _unix = _l = nullptr; }

void XrlRouter::finalize() {
  if (std::exchange(_finalized, true)) return;
  State& state = state_in(_fc);
  xipc::Router& router = state.daemon.router();
  for (const auto& [name, entry] : _cmd_map) {
    xipc::Handler handler = daemon_handler(entry, *state.loop);
    if (class_name() == "fea") handler = until_fea_ends(name, std::move(handler));
    state.methods[name] = state.daemon.add_method(name, std::move(handler));
  }
  if (!_cmd_map.contains(shutdown_method)) {
    xipc::serve(router, shutdown_method, [](xipc::ArgsView, xipc::RawResponder responder) {
      responder.fail(xipc::not_implemented(shutdown_method));
    }).detach();
  }
  if (!_cmd_map.empty()) note_service(class_name());
  state.daemon.finalize();
}

/// The FEA waits for three routers in turn, and only then starts the parts that serve the first.
void wait_until_xrl_router_is_ready(EventLoop& loop, XrlRouter& router) {
  // XORP's runs the loop at least once, and would sleep in it with nothing left to wait for.
  if (router.ready()) return;
  const auto host = HostLoop::of(loop);
  const xipc::Subscription pause = host->intake().pause();
  original<void(EventLoop&, XrlRouter&)>(
      "_Z30wait_until_xrl_router_is_readyR9EventLoopR9XrlRouter")(loop, router);
}

bool XrlCmdMap::remove_handler(const std::string& name) {
  struct Access : XrlRouter {
    static FinderClient* slot_of(XrlRouter& router) { return router.*&Access::_fc; }
  };
  if (auto* const router = dynamic_cast<XrlRouter*>(this)) {
    state_in(Access::slot_of(*router)).methods.erase(name);
  }
  return _cmd_map.erase(name) != 0;
}

bool XrlRouter::send(const Xrl& xrl, const XrlCallback& callback) {
  return state_in(_fc).daemon.send({xrl.protocol(), xrl.target(), xrl.command()},
                                   writer_of(xrl.args()), DaemonCallback(callback));
}

bool XrlRouter::connected() const { return state_in(_fc).daemon.is_connected(); }

bool XrlRouter::connect_failed() const { return state_in(_fc).daemon.has_failed_to_connect(); }

bool XrlRouter::ready() const { return state_in(_fc).daemon.is_ready(); }

bool XrlRouter::failed() const { return state_in(_fc).daemon.will_never_be_ready(); }

bool XrlRouter::pending() const { return state_in(_fc).daemon.has_pending_work(); }

IPv4 XrlRouter::finder_address() const {
  const auto host = xipc::Ipv4::parse(state_in(_fc).finder.host);
  return host ? IPv4(host->octets().data()) : FinderConstants::FINDER_DEFAULT_HOST();
}

std::uint16_t XrlRouter::finder_port() const { return state_in(_fc).finder.port; }

std::string XrlRouter::toString() const {
  const xipc::Router& router = state_in(_fc).daemon.router();
  const auto problem = router.finder_problem();
  return fmt::format(
      " on libxipc, finder: {}, pending calls: {}\n",
      problem ? std::string(describe(router.finder_state())) : problem.error().to_string(),
      router.pending_calls());
}

// These two serve listeners that a program adds by itself. Nobody is told their addresses, and no
// method has a key for them.

XrlDispatcher::XI* XrlRouter::lookup_xrl(const std::string& /*name*/) const { return nullptr; }

void XrlRouter::dispatch_xrl(const std::string& /*name*/, const XrlArgs& /*inputs*/,
                             XrlDispatcherCallback outputs) const {
  outputs->dispatch(XrlError::NO_SUCH_METHOD(), nullptr);
}
