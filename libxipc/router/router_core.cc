#include "libxipc/router/router_core.hh"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "libxipc/router/finder_calls.hh"
#include "libxipc/router/inspection.hh"
#include "libxipc/router/router.hh"
#include "libxipc/transports/ip_endpoint.hh"
#include "libxipc/transports/random.hh"

namespace xipc {
namespace {

template <typename T>
T or_setup_error(Result<T> result, std::string_view context = {}) {
  if (!result) throw SetupError(printable(fmt::format("{}{}", context, result.error().note)));
  return std::move(*result);
}

/// Settles all that could block, or could change its meaning later.
RouterOptions completed(RouterOptions options) {
  // With one CPU the peer cannot run while we poll. Affinity does not tell: its CPU may differ.
  if (::sysconf(_SC_NPROCESSORS_ONLN) == 1) options.spin_limit = {};

  FinderAddress& finder = options.finder;
  if (finder.path.empty()) {
    finder.host = or_setup_error(look_up_host(finder.host), "the finder's host ");
  } else {
    finder.path = std::filesystem::absolute(finder.path);
  }
  if (!options.listen) return options;

  if (options.runtime_dir.empty()) throw SetupError("the runtime folder has no name");
  options.runtime_dir = std::filesystem::absolute(options.runtime_dir);
  if (!options.listen_address.empty()) {
    options.listen_address =
        or_setup_error(look_up_host(options.listen_address), "XORP_FINDER_CLIENT_ADDRESS ");
  } else if (const IpEndpoint remote{finder.host, finder.port};
             finder.path.empty() && !remote.is_loopback()) {
    options.listen_address = or_setup_error(local_address_toward(remote));
  } else {
    options.listen_address = finder.host == "::1" ? "::1" : "127.0.0.1";
  }
  return options;
}

}  // namespace

RouterCore::RouterCore(EventLoop loop, std::string_view class_name, RouterOptions options)
    : options_(completed(std::move(options))),
      families_(or_setup_error(
          Families::select(options_.families, options_.extra_families, options_.plugin_path))),
      launcher_(std::make_shared<Launcher>(loop)),
      group_(std::make_shared<SessionGroup>(loop, options_.limits, std::string(class_name),
                                            options_.log_sink)),
      methods_(std::make_shared<Dispatcher>(group_->context())),
      finder_handlers_(std::make_shared<Dispatcher>(group_->context())),
      finder_(*group_, *launcher_, options_, finder_handlers_),
      destinations_(*group_, *launcher_, finder_, families_, options_),
      reception_(*group_, methods_, options_),
      registration_(take_identity(class_name), *methods_, *launcher_,
                    [this](const Result<void>& progress) { handle_registration(progress); }),
      watches_(registration_.identity().instance_name, *group_->context(), *launcher_),
      process_{.name = std::string(class_name), .version = options_.version},
      shutdown_poll_(loop),
      shutdown_deadline_(loop),
      at_loop_shutdown_(loop.at_shutdown([this] { shared_from_this()->close(); })) {
  offer_built_in_methods();
  methods_->on_change([this](const std::string& name) { registration_.method_changed(name); });
  registration_.set_enabled(options_.start_enabled);
  group_->start([this](Duration elapsed) { tick(elapsed); }, [this] { return is_at_rest(); });
  finder_.start({.up =
                     [this](FinderSession& session) {
                       finder_session_ = &session;
                       registration_.link_up(session);
                     },
                 .down = [this](const Error& reason) { handle_finder_loss(reason); }});
}

Registration::Identity RouterCore::take_identity(std::string_view class_name) {
  constexpr std::size_t longest_class = 128;
  if (!is_xrl_word(class_name) || class_name.size() > longest_class || class_name == "finder" ||
      class_name.find_first_of("@*") != std::string_view::npos) {
    throw SetupError(fmt::format(
        "{} cannot name a class: use 1 to {} printable characters without blanks or /?@*, and not "
        "\"finder\"",
        printable(excerpt(class_name)), longest_class));
  }
  Registration::Identity identity{
      .class_name = std::string(class_name),
      .instance_name = fmt::format("{}-{}@{}", class_name, random_hex(32), options_.listen_address),
      .endpoints = {},
      .singleton = options_.singleton};
  if (options_.listen) {
    identity.endpoints = reception_.listen(
        families_, {identity.class_name, options_.runtime_dir, options_.listen_address});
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
  built_in_methods_.push_back(serve_inspection(*methods_, *group_));
  built_in_methods_.push_back(
      serve_finder_calls(*finder_handlers_, methods_, destinations_, watches_));
}

void RouterCore::close() {
  if (launcher_->is_closed()) return;
  launcher_->close();
  at_loop_shutdown_.cancel();
  shutdown_poll_.cancel();
  shutdown_deadline_.cancel();
  reception_.stop_listening();
  finder_.stop();
  registration_.link_down();
  watches_.clear();
  destinations_.close(std::nullopt);
  group_->stop();
  methods_->close();
  finder_handlers_->close();
  for (Waiters* waiters : {&ready_waiters_, &target_waiters_, &shutdown_waiters_}) waiters->clear();
  finder_observers_.clear();
  startup_observers_.clear();
  shutdown_observers_.clear();
}

void RouterCore::tick(Duration elapsed) {
  destinations_.collect_unused();
  if (finder_session_ != nullptr) destinations_.remind_finder();
  registration_.retry();
  watches_.tick(elapsed);
}

bool RouterCore::is_at_rest() const {
  return registration_.is_settled() && !watches_.needs_ticks() &&
         !destinations_.must_remind_finder();
}

void RouterCore::handle_registration(const Result<void>& progress) {
  finder_.confirm();
  if (progress && options_.listen) watches_.link_up(*finder_session_);
  set_finder_state(progress ? FinderState::ready : FinderState::refused, progress);
}

void RouterCore::handle_finder_loss(const Error& reason) {
  finder_session_ = nullptr;
  registration_.link_down();
  watches_.link_down();
  destinations_.note_finder_loss();
  set_finder_state(FinderState::lost, reason);
}

void RouterCore::set_finder_state(FinderState state, const Result<void>& reason) {
  finder_problem_ = reason;
  ready_waiters_.complete_all(*launcher_, reason);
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
  if (launcher_->is_closed() || life_ == Life::over) return {};
  return watches_.add(kind, name, std::move(callback));
}

void RouterCore::wait_until_ready(const OperationPtr& operation) {
  if (!finder_problem_ || registration_.is_settled()) {
    launcher_->complete_later(operation, finder_problem_);
  } else {
    ready_waiters_.add(operation);
  }
}

void RouterCore::wait_for_target(const std::string& name, const OperationPtr& operation) {
  if (name == "finder" || life_ == Life::over) {
    wait_until_ready(operation);
    return;
  }
  const bool is_instance = name.find('@') != std::string::npos;
  try {
    operation->hold(watch(is_instance ? Watches::Kind::by_instance : Watches::Kind::by_class, name,
                          [operation](const TargetEvent& /*birth*/) { operation->complete({}); }));
    target_waiters_.add(operation);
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
  if (life_ == Life::over) shutdown_waiters_.complete_all(*launcher_, {});
  if (life_ != Life::running) return;
  life_ = Life::finishing_calls;
  process_.status = ProcessStatus::shutting_down;
  process_.reason = "Shutting down";
  if (timeout != Duration::zero()) {
    shutdown_deadline_.start(
        timeout, [this] { end_shutdown(Error{ErrorCode::timed_out, "calls were still pending"}); });
  }
  shutdown_poll_.start({}, [this] { continue_shutdown(); });
}

/// Our own calls go first, while we are still registered: a target such as the RIB stops taking
/// them once it hears of our death.
void RouterCore::continue_shutdown() {
  if (destinations_.is_drained()) {
    if (std::exchange(life_, Life::finishing_replies) == Life::finishing_calls) {
      registration_.set_enabled(false);
      reception_.stop_listening();
    }
    reception_.finish_connections();
    if (!reception_.has_connections()) {
      end_shutdown({});
      return;
    }
  }
  shutdown_poll_.start(std::chrono::milliseconds(1), [this] { continue_shutdown(); });
}

void RouterCore::end_shutdown(const Result<void>& result) {
  const Error router_shut_down{ErrorCode::aborted, "the router has shut down"};
  life_ = Life::over;
  process_.status = ProcessStatus::done;
  finder_problem_ = router_shut_down;
  shutdown_poll_.cancel();
  shutdown_deadline_.cancel();
  reception_.stop_listening();
  registration_.link_down();
  ready_waiters_.complete_all(*launcher_, router_shut_down);
  target_waiters_.complete_all(*launcher_, router_shut_down);
  watches_.clear();
  finder_.stop();
  destinations_.close(router_shut_down);
  for (const auto& session : group_->sessions()) session->close(router_shut_down);
  group_->stop();
  shutdown_waiters_.complete_all(*launcher_, result);
}

}  // namespace xipc
