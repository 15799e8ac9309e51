#include "libxipc/module/module.hh"

#include "libxipc/module/module_core.hh"

namespace xipc {
namespace {

ModuleOptions with_defaults(ModuleOptions options, bool is_managed) {
  options.router.singleton = true;
  auto& waits_for_local_peers = options.router.limits.waits_for_local_peers;
  if (waits_for_local_peers == nullptr) waits_for_local_peers = [] { return true; };
  if (!is_managed) return options;

  options.systemd = {};
  // If a later module holds the link's far end open, only a probe shows that we were dropped.
  constexpr Duration longest_quiet_time = std::chrono::seconds(10);
  Duration& quiet_time = options.router.limits.finder_quiet_time;
  quiet_time = std::min(quiet_time, longest_quiet_time);
  return options;
}

}  // namespace

ModuleOptions ModuleOptions::from_environment() {
  return {.router = RouterOptions::from_environment(),
          .systemd = SystemdOptions::from_environment()};
}

Module::Core::Core(EventLoop loop, std::string_view class_name, ModuleOptions options)
    : loop_(loop),
      is_managed_(take_manager_marks(options.router.finder)),
      options_(with_defaults(std::move(options), is_managed_)),
      logger_(std::string(class_name), options_.router.log_sink),
      systemd_(loop.context(), options_.systemd),
      router_(loop.context(), class_name, options_.router),
      manager_timer_(loop),
      stop_timer_(loop) {
  router_.on_startup([this] { start(); }).detach();
  router_.on_shutdown([this] { stop(0); }).detach();
  router_.on_finder_state([this](FinderState state) { handle_finder_state(state); }).detach();
  if (is_managed_) manager_watch_.emplace(loop, [this] { fail("the router manager has gone"); });
}

void Module::Core::start() {
  if (stage_ != Stage::waiting) return;
  stage_ = Stage::started;
  start_hooks_.run(loop_);
  if (stage_ != Stage::started) return;
  show_status();
  systemd_.ready();
}

void Module::Core::handle_finder_state(FinderState state) {
  if (stage_ >= Stage::stopping) return;
  if (state != FinderState::lost) {
    manager_timer_.cancel();
    if (state == FinderState::ready && !is_managed_) start();
  } else if (!options_.router.rejoin_finder) {
    fail("the finder has gone");
  } else if (is_managed_ && options_.manager_timeout != Duration::zero()) {
    manager_timer_.start(options_.manager_timeout,
                         [this] { fail("the router manager's finder has not come back"); });
  }
}

Subscription Module::Core::follow(std::string_view class_name, PeerEvents events) {
  if (stage_ >= Stage::stopping) return {};
  const auto follower = std::make_shared<Follower>(router_, class_name, options_, std::move(events),
                                                   [this] { show_status(); });
  follower->start();
  followers_.push_back(follower);
  show_status();
  return Subscription([core = weak_from_this(), weak = std::weak_ptr(follower)] {
    if (const auto self = core.lock(); self && self->followers_.remove(weak.lock()) != 0) {
      self->show_status();
    }
  });
}

Subscription Module::Core::spawn_in(Hooks& hooks, detail::Spawn spawn) {
  const auto scope = std::make_shared<detail::CoroutineScope>(loop_.context());
  std::erase_if(scopes_, [](const auto& known) { return known.expired(); });
  scopes_.push_back(scope);
  auto start = [this, scope, spawn = std::move(spawn)]() mutable {
    if (!scope->is_open()) return;
    Subscription delay = stage_ == Stage::stopping ? delay_stop() : Subscription();
    spawn(scope, [loop = loop_, delay = std::move(delay)](const std::exception_ptr& thrown) {
      if (thrown) loop.rethrow_later(thrown);
    });
  };
  hooks.add(std::move(start)).detach();
  return Subscription([scope] { scope->close(); });
}

void Module::Core::end_coroutines() {
  for (const auto& weak : std::exchange(scopes_, {})) {
    if (const auto scope = weak.lock()) scope->close();
  }
}

Subscription Module::Core::delay_stop() {
  ++stop_delays_;
  return Subscription([weak = weak_from_this()] {
    if (const auto self = weak.lock(); self && --self->stop_delays_ == 0) {
      self->loop_.post(weak_call(*self, &Core::shut_down_unless_delayed));
    }
  });
}

/// A missing peer shows only in the reason. "Not ready" would hold every commit, without limit.
void Module::Core::show_status() {
  if (router_.status() != ProcessStatus::ready) return;
  std::string awaited;
  for (const auto& follower : followers_) {
    if (!follower->has_peer()) awaited += (awaited.empty() ? "" : ", ") + follower->obstacle();
  }
  const std::string reason = awaited.empty() ? "Ready" : "Waiting for " + awaited;
  router_.set_status(ProcessStatus::ready, reason);
  systemd_.status(reason);
}

void Module::Core::fail(std::string_view reason) {
  logger_.log(LogLevel::warning, "stopping: " + std::string(reason));
  stop(1);
}

/// After an exit with 0 that it did not ask for, the manager would start the module at the next
/// commit with only that commit's settings.
void Module::Core::handle_signal() {
  if (is_managed_ && stage_ < Stage::stopping) return fail("a signal came, and no shutdown");
  stop(0);
}

void Module::Core::stop(int exit_status) {
  if (stage_ == Stage::stopped) return;
  if (exit_status_ == 0) exit_status_ = exit_status;
  if (std::exchange(stage_, Stage::stopping) == Stage::stopping) return;
  router_.set_status(ProcessStatus::shutting_down, "Shutting down");
  systemd_.stopping();
  loop_.post(weak_call(*this, &Core::wind_down));
}

void Module::Core::wind_down() {
  followers_.clear();
  manager_watch_.reset();
  manager_timer_.cancel();
  winding_down_since_ = std::chrono::steady_clock::now();
  if (options_.stop_timeout != Duration::zero()) {
    stop_timer_.start(options_.stop_timeout, [this] {
      logger_.log(LogLevel::warning, "stopping, though its last steps outlast stop_timeout");
      shut_down();
    });
  }
  stop_hooks_.run(loop_);
  shut_down_unless_delayed();
}

void Module::Core::shut_down_unless_delayed() {
  if (stop_delays_ == 0) shut_down();
}

void Module::Core::shut_down() {
  const auto since = std::exchange(winding_down_since_, std::nullopt);
  if (!since) return;
  stop_timer_.cancel();
  end_coroutines();
  Duration time_left = options_.stop_timeout;
  if (time_left != Duration::zero()) {
    time_left = std::max(time_left - (std::chrono::steady_clock::now() - *since), Duration(1));
  }
  router_.shutdown([this](const Result<void>& result) { handle_shutdown(result); }, time_left);
}

void Module::Core::handle_shutdown(const Result<void>& result) {
  if (!result) logger_.log(LogLevel::warning, "stopped, though " + result.error().note);
  stage_ = Stage::stopped;
  stopped_hooks_.run(loop_);
}

Module::Module(boost::asio::io_context& context, std::string_view class_name, ModuleOptions options)
    : core_(std::make_shared<Core>(EventLoop(context), class_name, std::move(options))) {}

Module::~Module() = default;

Router& Module::router() const { return core_->router_; }

bool Module::is_managed() const { return core_->is_managed_; }

Subscription Module::on_start(UniqueFunction<void()> callback) {
  return core_->start_hooks_.add(std::move(callback));
}

Subscription Module::follow(std::string_view class_name, PeerEvents events) {
  return core_->follow(class_name, std::move(events));
}

Subscription Module::on_stop(UniqueFunction<void()> callback) {
  return core_->stop_hooks_.add(std::move(callback));
}

Subscription Module::spawn_on_start(detail::Spawn spawn) {
  return core_->spawn_in(core_->start_hooks_, std::move(spawn));
}

Subscription Module::spawn_on_stop(detail::Spawn spawn) {
  return core_->spawn_in(core_->stop_hooks_, std::move(spawn));
}

Subscription Module::delay_stop() { return core_->delay_stop(); }

Subscription Module::on_stopped(UniqueFunction<void()> callback) {
  return core_->stopped_hooks_.add(std::move(callback));
}

void Module::stop(int exit_status) { core_->stop(exit_status); }

std::optional<int> Module::exit_status() const {
  if (core_->stage_ != Core::Stage::stopped) return std::nullopt;
  return core_->exit_status_;
}

}  // namespace xipc
