#include "adapter/bridge/daemon_router.hh"

namespace xipc::adapter {
namespace {

RouterOptions for_daemon(RouterOptions options) {
  options.start_enabled = false;
  options.rejoin_finder = false;
  return options;
}

/// The event may destroy the function's owner.
void tell(UniqueFunction<void()>& event) { std::exchange(event, {})(); }

}  // namespace

DaemonRouter::DaemonRouter(GuestLoop& loop, std::string_view class_name, RouterOptions options,
                           Events events)
    : limits_(options.limits),
      router_(loop.context(), class_name, for_daemon(std::move(options))),
      methods_(router_),
      events_(std::move(events)),
      finder_states_(
          router_.on_finder_state([this](FinderState state) { handle_finder_state(state); })) {}

void DaemonRouter::finalize() {
  is_finalized_ = true;
  if (stage_ == Stage::hidden) enable();
}

bool DaemonRouter::is_connected() const {
  if (stage_ == Stage::registering) return router_.finder_problem().ok();
  return stage_ != Stage::lost && stage_ != Stage::failed;
}

bool DaemonRouter::has_failed_to_connect() const { return events_.connected && !is_connected(); }

bool DaemonRouter::has_pending_work() const {
  return !early_calls_.empty() || router_.pending_calls() != 0 || router_.unsent_bytes() != 0;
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
  enter(stage_ == Stage::ready ? Stage::lost : Stage::failed);
  if (!events_.connected) tell(events_.disconnected);
}

void DaemonRouter::enable() {
  stage_ = Stage::enabling;
  // Calls that wait here must be sure of room later, and any in flight could take it.
  sends_at_once_ = router_.pending_calls() != 0;
  router_.set_enabled(true);
  router_.wait_until_ready([this](const Result<void>& enabled) {
    if (!enabled || stage_ != Stage::enabling) return;
    enter(Stage::ready);
    tell(events_.ready);
  });
}

bool DaemonRouter::send_later(const XrlName& name, const ArgsWriter& args, Completion&& done) {
  if (!is_connected() || early_calls_.size() >= limits_.max_queued_calls ||
      early_bytes_ >= limits_.max_queued_bytes) {
    return false;
  }
  early_calls_.push_back({methods_.find(name), Args(args), std::move(done)});
  early_bytes_ += args.size;
  return true;
}

/// Without a finder, the library fails the calls that waited.
void DaemonRouter::enter(Stage stage) {
  stage_ = stage;
  sends_at_once_ = stage == Stage::hidden || stage == Stage::ready;
  early_bytes_ = 0;
  for (EarlyCall& call : std::exchange(early_calls_, {})) {
    // They fit, as they were held to the library's own limits and nothing else is in flight.
    std::ignore = call.method.try_call(ArgsWriter::of(call.args), std::move(call.done));
  }
}

}  // namespace xipc::adapter
