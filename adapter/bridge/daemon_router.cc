#include "adapter/bridge/daemon_router.hh"

namespace xipc::adapter {
namespace {

RouterOptions for_daemon(RouterOptions options) {
  options.start_enabled = false;
  options.rejoin_finder = false;
  // Zero is one attempt to the library, and no limit to XORP.
  if (options.finder_connect_timeout == Duration::zero()) {
    options.finder_connect_timeout = std::chrono::years(100);
  }
  return options;
}

/// The event may destroy the function's owner.
void tell(UniqueFunction<void()>& event) { std::exchange(event, {})(); }

}  // namespace

DaemonRouter::DaemonRouter(LoopShare& loop, std::string_view class_name, RouterOptions options,
                           Events events)
    : loop_(loop),
      outbox_(options.limits),
      router_(loop.guest().context(), class_name, for_daemon(std::move(options))),
      methods_(router_),
      vitals_(router_),
      events_(std::move(events)),
      after_turn_(loop.after_each_turn([this] { outbox_.advance(); })),
      finder_states_(
          router_.on_finder_state([this](FinderState state) { handle_finder_state(state); })) {}

Subscription DaemonRouter::add_method(std::string_view name, Handler handler) {
  // XORP's handlers do not tell their arguments, and no signature would mean that they take none.
  return router_.add_method(name, "?...", loop_.intake().guard(std::move(handler)));
}

bool DaemonRouter::send(const XrlName& name, const ArgsWriter& args, Completion&& done) {
  if (stage_ != Stage::ready && !is_connected()) return false;
  const std::shared_ptr<Callee>& callee = methods_.find(name);
  vitals_.follow(callee, done);
  loop_.note_call();
  return outbox_.send(callee, args, std::move(done));
}

void DaemonRouter::finalize() {
  is_finalized_ = true;
  if (stage_ == Stage::hidden) enable();
}

bool DaemonRouter::is_connected() const {
  if (stage_ == Stage::registering) return router_.finder_problem().ok();
  return stage_ != Stage::lost && stage_ != Stage::failed;
}

bool DaemonRouter::has_failed_to_connect() const { return events_.connected && !is_connected(); }

bool DaemonRouter::has_pending_work() {
  const auto now = std::chrono::steady_clock::now();
  if (outbox_.has_unsent_calls()) {
    if (!tasks_deadline_) tasks_deadline_ = now + std::chrono::seconds(1);
    if (outbox_.has_connection()) return true;
  }
  if (router_.has_unsent_replies()) return true;
  if (!loop_.host_has_task() || !(now < tasks_deadline_)) return false;
  // That task may have been the last, and the daemon would then sleep in its loop.
  loop_.skip_next_wait();
  return true;
}

void DaemonRouter::handle_finder_state(FinderState state) {
  if (state == FinderState::ready) {
    if (is_finalized_) {
      enable();
    } else {
      enter(Stage::hidden);
    }
    tell(events_.connected);
    return;
  }
  finder_states_.cancel();
  if (stage_ == Stage::ready && outlives_ && outlives_()) return;
  enter(stage_ == Stage::ready ? Stage::lost : Stage::failed);
  if (!events_.connected) tell(events_.disconnected);
}

void DaemonRouter::enable() {
  enter(Stage::enabling);
  router_.set_enabled(true);
  router_.wait_until_ready([this](const Result<void>& enabled) {
    if (!enabled || stage_ != Stage::enabling) return;
    enter(Stage::ready);
    tell(events_.ready);
  });
}

/// Without a finder, the library fails the calls that waited.
void DaemonRouter::enter(Stage stage) {
  stage_ = stage;
  pause_ = stage == Stage::enabling ? loop_.intake().pause() : Subscription();
  outbox_.set_open(stage != Stage::enabling);
}

}  // namespace xipc::adapter
