#include "libxipc/router/router_core.hh"

#include "libxipc/finder_client/finder_calls.hh"
#include "libxipc/router/option_defaults.hh"
#include "libxipc/router/router.hh"
#include "libxipc/serving/inspection.hh"

namespace xipc {

RouterCore::RouterCore(EventLoop loop, std::string_view class_name, RouterOptions options)
    : options_(with_defaults(std::move(options))),
      admission_(loop, options_.admit),
      group_(std::make_shared<SessionGroup>(loop, options_.limits, std::string(class_name),
                                            options_.log_sink)),
      keys_(KeyFile::open(options_.key_file, group_->context())),
      families_(families_of(options_, keys_)),
      launcher_(std::make_shared<Launcher>(
          loop, std::shared_ptr<TaskQueue>(group_->context(), &group_->context()->tasks))),
      methods_(std::make_shared<Dispatcher>(group_->context())),
      finder_handlers_(std::make_shared<Dispatcher>(group_->context())),
      finder_(*group_, *launcher_, admission_,
              {options_.finder, options_.finder_connect_timeout, options_.rejoin_finder,
               options_.trace_finder, keys_},
              finder_handlers_),
      destinations_(*group_, *launcher_, finder_, admission_, families_,
                    {options_.spin_limit, link_local_zone(options_), finder_host(options_)}),
      reception_(*group_, admission_, finder_, methods_, options_.spin_limit),
      monitor_listener_(methods_->defaults(), *group_, std::string(class_name)),
      registration_(take_identity(class_name), *methods_, finder_, *launcher_,
                    {.registered = [this] { handle_registration(); },
                     .settled = [this](const Result<void>& result) { handle_settlement(result); }}),
      watches_(registration_.identity().instance_name, finder_, *group_->context(), *launcher_),
      process_{.name = std::string(class_name), .version = options_.version},
      shutdown_(*launcher_, destinations_, reception_,
                {.calls_finished =
                     [this] {
                       watches_.link_down();
                       registration_.leave();
                     },
                 .ended = [this](const Result<void>& result) { tear_down(result); }}),
      at_loop_shutdown_(loop.at_shutdown([this] { shared_from_this()->close(); })) {
  if (options_.trace_calls)
    tracer_.emplace(group_->context()->observers, group_->context()->logger);
  offer_built_in_methods();
  methods_->on_change([this](const std::string& name) { registration_.method_changed(name); });
  registration_.set_enabled(options_.start_enabled);
  group_->start([this](Duration elapsed) { tick(elapsed); }, [this] { return is_at_rest(); });
  finder_.start({.up = [this] { registration_.link_up(); },
                 .down = [this](const Error& reason) { handle_finder_loss(reason); }});
}

Registration::Identity RouterCore::take_identity(std::string_view class_name) {
  Registration::Identity identity{.class_name = std::string(class_name),
                                  .instance_name = new_instance_name(class_name, options_),
                                  .endpoints = {},
                                  .singleton = options_.singleton};
  if (options_.listen) {
    identity.endpoints =
        reception_.listen(families_, {.class_name = identity.class_name,
                                      .runtime_dir = options_.runtime_dir,
                                      .host = listen_host(options_),
                                      .also_admitted = admission_.more(),
                                      .is_beside_finder = options_.listen_address.empty()});
  }
  return identity;
}

void RouterCore::offer_built_in_methods() {
  // Both wait for a later handler, so that the reply is on its way whatever the program does.
  process_.on_startup = [this] {
    launcher_->post([this] { startup_observers_.notify(*group_->context()); });
  };
  process_.on_shutdown = [this] {
    handle_shutdown_request();
    return Result<void>();
  };
  built_in_methods_.push_back(serve_common(methods_->defaults(), process_));
  built_in_methods_.push_back(
      serve_inspection(*methods_, *group_, [this] { return destinations_.pending_calls(); }));
  built_in_methods_.push_back(
      serve_finder_calls(*finder_handlers_, methods_, watches_, options_.limits,
                         [this](std::string_view target, std::string_view method) {
                           destinations_.forget(target, method);
                         }));
}

void RouterCore::tick(Duration elapsed) {
  reception_.stay_reachable();
  destinations_.collect_unused();
  if (finder_.is_up()) destinations_.remind_finder();
  registration_.retry();
  watches_.tick(elapsed);
}

bool RouterCore::is_at_rest() const {
  return registration_.is_settled() && !watches_.needs_ticks() &&
         !destinations_.must_remind_finder();
}

void RouterCore::handle_registration() {
  finder_.confirm();
  reception_.note_new_finder();
  if (options_.listen) watches_.link_up();
  destinations_.remind_finder();
  set_finder_state(FinderState::ready, {});
}

void RouterCore::handle_settlement(const Result<void>& result) {
  ready_waits_.notify(*group_->context(), result);
  if (result) return;
  finder_.confirm();
  set_finder_state(FinderState::refused, result);
}

void RouterCore::handle_finder_loss(const Error& reason) {
  watches_.link_down();
  destinations_.note_finder_loss();
  ready_waits_.notify(*group_->context(), reason);
  set_finder_state(FinderState::lost, reason);
}

void RouterCore::set_finder_state(FinderState state, const Result<void>& reason) {
  finder_problem_ = reason;
  const FinderState before = std::exchange(finder_state_, state);
  if (state == before) return;

  Logger& logger = group_->context()->logger;
  if (!reason && (before != FinderState::connecting || options_.listen)) {
    logger.warn("the finder", state == FinderState::lost
                                  ? reason.error().note
                                  : "the finder refused: " + reason.error().to_string());
  } else if (reason && before != FinderState::connecting) {
    logger.log(LogLevel::info, "the finder is back");
  }
  launcher_->post([this, state] { finder_observers_.notify(*group_->context(), state); });
}

Subscription RouterCore::watch(Watches::Kind kind, std::string_view name,
                               Watches::Callback callback) {
  if (!options_.listen) throw SetupError("a router that does not listen cannot watch");
  if (!is_xrl_word(name)) throw SetupError(printable(excerpt(name)) + " cannot name a target");
  if (shutdown_.is_over()) return {};
  return watches_.add(kind, name, std::move(callback));
}

Subscription RouterCore::wait_in(CallbackList<Result<void>>& waits, const OperationPtr& operation) {
  return waits.add([this, operation](const Result<void>& result) {
    launcher_->complete_later(operation, result);
  });
}

void RouterCore::wait_until_ready(const OperationPtr& operation) {
  if (!finder_problem_ || registration_.is_settled()) {
    launcher_->complete_later(operation, finder_problem_);
  } else {
    operation->hold(wait_in(ready_waits_, operation));
  }
}

void RouterCore::wait_for_target(const std::string& name, const OperationPtr& operation) {
  if (name == "finder" || shutdown_.is_over()) {
    wait_until_ready(operation);
    return;
  }
  const bool is_instance = name.find('@') != std::string::npos;
  try {
    Subscription birth =
        watch(is_instance ? Watches::Kind::by_instance : Watches::Kind::by_class, name,
              [operation](const TargetEvent& /*birth*/) { operation->complete({}); });
    operation->hold(
        Subscription([birth = std::move(birth), end = wait_in(target_waits_, operation)] {}));
  } catch (const SetupError& error) {
    launcher_->complete_later(operation, bad_args(error.what()));
  }
}

void RouterCore::handle_shutdown_request() {
  process_.status = ProcessStatus::shutting_down;
  process_.reason = "Shutting down";
  launcher_->post([this] {
    if (shutdown_observers_.empty()) begin_shutdown(Router::default_shutdown_timeout);
    shutdown_observers_.notify(*group_->context());
  });
}

void RouterCore::begin_shutdown(Duration timeout) {
  if (shutdown_.is_over()) return;
  process_.status = ProcessStatus::shutting_down;
  process_.reason = "Shutting down";
  shutdown_.begin(timeout);
}

void RouterCore::wait_for_shutdown(Duration timeout, const OperationPtr& operation) {
  if (shutdown_.is_over()) {
    launcher_->complete_later(operation);
    return;
  }
  operation->hold(wait_in(shutdown_waits_, operation));
  begin_shutdown(timeout);
}

/// The one order in which the parts stop. What is pending ends as aborted, from a later handler; so
/// if the launcher is closed, it is dropped.
void RouterCore::tear_down(const Result<void>& result) {
  const Error reason{ErrorCode::aborted, "the router has shut down"};
  const SessionContext& context = *group_->context();
  shutdown_.stop();
  process_.status = ProcessStatus::done;
  finder_problem_ = reason;
  reception_.stop_listening();
  monitor_listener_.close();
  ready_waits_.notify(context, reason);
  target_waits_.notify(context, reason);
  watches_.clear();
  finder_.stop();
  destinations_.close(reason);
  for (const auto& session : group_->sessions()) {
    if (!launcher_->is_closed()) session->close(reason);
  }
  group_->stop();
  shutdown_waits_.notify(context, result);
}

void RouterCore::close() {
  if (launcher_->is_closed()) return;
  launcher_->close();
  at_loop_shutdown_.cancel();
  tear_down({});
  tracer_.reset();
  methods_->close();
  finder_handlers_->close();
  for (auto* waits : {&ready_waits_, &target_waits_, &shutdown_waits_}) waits->clear();
  finder_observers_.clear();
  startup_observers_.clear();
  shutdown_observers_.clear();
}

}  // namespace xipc
