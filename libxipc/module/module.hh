#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/module/coroutine_hooks.hh"
#include "libxipc/module/systemd.hh"
#include "libxipc/router/router.hh"

namespace xipc {

struct XIPC_API ModuleOptions {
  /// The defaults, changed by the environment. Throws SetupError for a bad value.
  static ModuleOptions from_environment();

  /// `singleton` is always taken as true, since a module is configured by its class name.
  RouterOptions router{};
  /// Unused under xorp_rtrmgr, where it would be the manager's own service that is meant.
  SystemdOptions systemd{};

  /// How long a stop may take, with its last calls. The manager sends SIGTERM after one second.
  Duration stop_timeout = std::chrono::milliseconds(500);
  /// How long a followed peer may say that it is starting or not ready, before it is used anyway.
  Duration peer_patience = std::chrono::seconds(5);
  /// After a loss of the finder, how long a peer that answers is given to hear of the module's
  /// supposed death. If that news came after the state was sent again, it would undo it.
  Duration rejoin_delay = std::chrono::seconds(1);
  /// How long a module of the manager's stays without a finder.
  Duration manager_timeout = std::chrono::seconds(30);
};

/// The two alternate, `ready` first. Either may be left empty.
struct PeerEvents {
  /// Send this instance the whole state. It may still hold some from before.
  UniqueFunction<void(const std::string& instance)> ready{};
  /// Send it nothing more. It has died, or may have been told that the module has.
  UniqueFunction<void()> lost{};
};

/// A router with the life cycle of a daemon, under xorp_rtrmgr, under systemd or by itself.
///
/// Its status is ready until it stops, so it never holds up a commit. If the manager started the
/// process, the module ends with the manager. Otherwise it outlives any finder.
///
/// Make one in a process, before the objects that serve on it. Of its callbacks, only one given to
/// on_stopped() may destroy it.
class XIPC_API Module {
 public:
  /// Throws SetupError.
  Module(boost::asio::io_context& context, std::string_view class_name,
         ModuleOptions options = ModuleOptions::from_environment());
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module();

  [[nodiscard]] Router& router() const;

  /// Whether xorp_rtrmgr started this process.
  [[nodiscard]] bool is_managed() const;

  /// Runs once: at the manager's `startup`, or with no manager when the module has registered.
  Subscription on_start(UniqueFunction<void()> callback);

  /// The same for a callable that returns `asio::awaitable<void>`. The coroutine is never resumed
  /// after the module has stopped, or the subscription is cancelled.
  template <detail::CoroutineCallback Coroutine>
  Subscription on_start(Coroutine coroutine) {
    return spawn_on_start(detail::spawning(std::move(coroutine)));
  }

  /// Keeps the oldest instance of a class supplied with the module's state. It is ready again after
  /// it has restarted, and after the finder has dropped the module or has restarted itself.
  Subscription follow(std::string_view class_name, PeerEvents events);

  /// Runs once, as the module begins to stop. Its calls get `stop_timeout` to complete.
  Subscription on_stop(UniqueFunction<void()> callback);

  /// The same for a coroutine, as on_start() takes. The module waits for its end.
  template <detail::CoroutineCallback Coroutine>
  Subscription on_stop(Coroutine coroutine) {
    return spawn_on_stop(detail::spawning(std::move(coroutine)));
  }

  /// While the result is kept, a module that is stopping keeps its router, up to `stop_timeout`.
  Subscription delay_stop();

  /// Runs once the router has shut down.
  Subscription on_stopped(UniqueFunction<void()> callback);

  /// Begins to stop, from a later handler. The first exit status that is not 0 counts.
  void stop(int exit_status = 0);

  /// Set once it has stopped. It then leaves no work in the io_context.
  [[nodiscard]] std::optional<int> exit_status() const;

  /// Runs the io_context until the module has stopped, and returns the status for main() to return.
  ///
  /// A death by a signal would stop the manager's whole router. So SIGTERM and SIGINT stop the
  /// module, a second one ends the process with status 1, and both are ignored once this returns.
  /// SIGPIPE is ignored, and an exception is logged and stops the module with status 1. A program
  /// that runs the io_context itself gets none of that.
  [[nodiscard]] int run();

 private:
  class Core;

  Subscription spawn_on_start(detail::Spawn spawn);
  Subscription spawn_on_stop(detail::Spawn spawn);

  std::shared_ptr<Core> core_;
};

}  // namespace xipc
