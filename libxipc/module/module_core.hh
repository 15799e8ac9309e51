#pragma once

#include <list>
#include <memory>
#include <optional>

#include "libxipc/module/follower.hh"
#include "libxipc/module/hooks.hh"
#include "libxipc/module/manager_ties.hh"
#include "libxipc/module/module.hh"

namespace xipc {

class Module::Core : public std::enable_shared_from_this<Core> {
 public:
  Core(EventLoop loop, std::string_view class_name, ModuleOptions options);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core() { end_coroutines(); }

  Subscription follow(std::string_view class_name, PeerEvents events);
  /// `hooks` are those of the start or of the stop.
  Subscription spawn_in(Hooks& hooks, detail::Spawn spawn);
  Subscription delay_stop();
  void stop(int exit_status);

  /// Logs why, and stops with status 1.
  void fail(std::string_view reason);

  void handle_signal();

 private:
  friend class Module;

  enum class Stage : std::uint8_t { waiting, started, stopping, stopped };

  void start();
  void handle_finder_state(FinderState state);
  void show_status();
  void wind_down();
  void shut_down_unless_delayed();
  void shut_down();
  void end_coroutines();
  void handle_shutdown(const Result<void>& result);

  EventLoop loop_;
  bool is_managed_;
  ModuleOptions options_;
  Logger logger_;
  SystemdNotifier systemd_;
  Router router_;

  Stage stage_ = Stage::waiting;
  int exit_status_ = 0;
  Hooks start_hooks_;
  Hooks stop_hooks_;
  Hooks stopped_hooks_;
  std::vector<std::weak_ptr<detail::CoroutineScope>> scopes_;
  std::list<std::shared_ptr<Follower>> followers_;
  std::optional<OutputReaderWatch> manager_watch_;
  Timer manager_timer_;

  std::size_t stop_delays_ = 0;
  /// Set from the hooks of the stop until the router is told to shut down.
  std::optional<std::chrono::steady_clock::time_point> winding_down_since_;
  Timer stop_timer_;
};

}  // namespace xipc
