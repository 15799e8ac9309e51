#pragma once

// The parts of a router, and the wiring between them.
//
// Any callback may destroy its Router. The Router then calls close(), which stops all activity and
// drops every callback, and leaves the core itself to be destroyed by a later handler. So the parts
// may refer to each other plainly, and need only notice, after a callback, that they were closed.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libxipc/finder_client/registration.hh"
#include "libxipc/finder_client/watches.hh"
#include "libxipc/monitor/monitor_listener.hh"
#include "libxipc/observe/call_tracer.hh"
#include "libxipc/router/options.hh"
#include "libxipc/router/shutdown.hh"
#include "libxipc/serving/common_methods.hh"

namespace xipc {

class RouterCore : public std::enable_shared_from_this<RouterCore> {
 public:
  /// Throws SetupError.
  RouterCore(EventLoop loop, std::string_view class_name, RouterOptions options);
  RouterCore(const RouterCore&) = delete;
  RouterCore& operator=(const RouterCore&) = delete;
  ~RouterCore() { close(); }

  void close();

 private:
  friend class Router;

  Registration::Identity take_identity(std::string_view class_name);
  void offer_built_in_methods();
  void tick(Duration elapsed);
  [[nodiscard]] bool is_at_rest() const;

  void handle_registration();
  void handle_settlement(const Result<void>& result);
  void handle_finder_loss(const Error& reason);
  void set_finder_state(FinderState state, const Result<void>& reason);

  Subscription watch(Watches::Kind kind, std::string_view name, Watches::Callback callback);
  Subscription wait_in(CallbackList<Result<void>>& waits, const OperationPtr& operation);
  void wait_until_ready(const OperationPtr& operation);
  void wait_for_target(const std::string& name, const OperationPtr& operation);

  void handle_shutdown_request();
  void begin_shutdown(Duration timeout);
  void wait_for_shutdown(Duration timeout, const OperationPtr& operation);
  void tear_down(const Result<void>& result);

  RouterOptions options_;
  Admission admission_;
  std::shared_ptr<SessionGroup> group_;
  std::shared_ptr<KeyFile> keys_;
  Families families_;
  std::shared_ptr<Launcher> launcher_;
  std::optional<CallTracer> tracer_;
  std::shared_ptr<Dispatcher> methods_;
  std::shared_ptr<Dispatcher> finder_handlers_;
  FinderLink finder_;
  Destinations destinations_;
  Reception reception_;
  MonitorListener monitor_listener_;
  Registration registration_;
  Watches watches_;

  FinderState finder_state_ = FinderState::connecting;
  Result<void> finder_problem_;
  CallbackList<FinderState> finder_observers_;
  CallbackList<Result<void>> ready_waits_;
  CallbackList<Result<void>> target_waits_;

  ProcessState process_;
  CallbackList<> startup_observers_;
  CallbackList<> shutdown_observers_;

  Shutdown shutdown_;
  CallbackList<Result<void>> shutdown_waits_;

  std::vector<std::vector<Subscription>> built_in_methods_;
  Subscription at_loop_shutdown_;
};

}  // namespace xipc
