#pragma once

// A router with the life that XORP's daemons count on:
//
// 1. It registers, hidden. The daemon hears `connected`, and so is prepared for its first call.
// 2. Once the daemon has finalized it, it is enabled, and the daemon hears `ready`.
// 3. If the finder goes, the daemon hears `disconnected`. That is final. One that outlives its
//    finder hears nothing, and goes on with the methods that it has resolved.
//
// Calls that are made before it is enabled wait, since their targets may call back at once. Calls
// that come meanwhile wait too, until the daemon has seen that it is ready.

#include "adapter/bridge/loop_share.hh"
#include "adapter/bridge/outbox.hh"
#include "adapter/bridge/vitals.hh"

namespace xipc::adapter {

class DaemonRouter {
 public:
  /// Each runs at most once, and may destroy the router.
  struct Events {
    UniqueFunction<void()> connected;
    UniqueFunction<void()> ready;
    UniqueFunction<void()> disconnected;
  };

  /// Throws SetupError.
  DaemonRouter(LoopShare& loop, std::string_view class_name, RouterOptions options, Events events);

  [[nodiscard]] Router& router() { return router_; }

  Subscription add_method(std::string_view name, Handler handler);

  /// Asked when a finder goes with which the daemon was ready.
  void outlive_finder_if(UniqueFunction<bool()> condition) { outlives_ = std::move(condition); }

  /// Says that all methods have been added.
  void finalize();

  /// True from the start, until an attempt to reach the finder fails: `xorpsh -e` gives up unless
  /// it is connected after one round of its loop.
  [[nodiscard]] bool is_connected() const;
  [[nodiscard]] bool has_failed_to_connect() const;
  /// As in XORP, it stays so when the finder goes.
  [[nodiscard]] bool is_ready() const { return stage_ == Stage::ready || stage_ == Stage::lost; }
  [[nodiscard]] bool will_never_be_ready() const { return stage_ == Stage::failed; }

  /// Whether a reply has yet to be written, or a call waits for the finder while some target is
  /// connected. Daemons run their loop on this while they are half destroyed, so a call that was
  /// sent must not count: its callback would crash them.
  ///
  /// BGP aborts unless its own tasks end in the rounds that this wait gives them, and our finder
  /// may answer too soon for that. So those tasks get up to a second more, as with a slow finder.
  [[nodiscard]] bool has_pending_work();

  /// False, with `done` dropped, if there is no finder or no room. Daemons then try again later,
  /// whereas some die of an error in the callback.
  bool send(const XrlName& name, const ArgsWriter& args, Completion&& done);

 private:
  enum class Stage : std::uint8_t { registering, hidden, enabling, ready, lost, failed };

  void handle_finder_state(FinderState state);
  void enable();
  void enter(Stage stage);

  LoopShare& loop_;
  Outbox outbox_;
  Router router_;
  MethodCache methods_;
  Vitals vitals_;
  Events events_;
  UniqueFunction<bool()> outlives_;
  Stage stage_ = Stage::registering;
  bool is_finalized_ = false;
  std::optional<GuestLoop::Time> tasks_deadline_;
  Subscription pause_;
  Subscription after_turn_;
  Subscription finder_states_;
};

}  // namespace xipc::adapter
