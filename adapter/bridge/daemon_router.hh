#pragma once

// A router with the life that XORP's daemons count on:
//
// 1. It registers, hidden. The daemon hears `connected`, and so is prepared for its first call.
// 2. Once the daemon has finalized it, it is enabled, and the daemon hears `ready`.
// 3. If the finder goes, the daemon hears `disconnected`. That is final.
//
// Calls that are made before it is enabled wait, since their targets may call back at once.

#include <deque>
#include <string>

#include "adapter/bridge/method_cache.hh"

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
  DaemonRouter(GuestLoop& loop, std::string_view class_name, RouterOptions options, Events events);

  [[nodiscard]] Router& router() { return router_; }

  /// Says that all methods have been added.
  void finalize();

  /// True from the start, until an attempt to reach the finder fails: `xorpsh -e` gives up unless
  /// it is connected after one round of its loop.
  [[nodiscard]] bool is_connected() const;
  [[nodiscard]] bool has_failed_to_connect() const;
  [[nodiscard]] bool is_ready() const { return stage_ == Stage::ready; }
  [[nodiscard]] bool will_never_be_ready() const { return stage_ == Stage::failed; }

  /// Whether a call has yet to complete, or a reply to be written.
  [[nodiscard]] bool has_pending_work() const;

  /// False, with `done` dropped, if there is no finder or no room. Daemons then try again later,
  /// whereas some die of an error in the callback.
  bool send(const XrlName& name, const ArgsWriter& args, Completion&& done) {
    if (!sends_at_once_) [[unlikely]] {
      return send_later(name, args, std::move(done));
    }
    return methods_.find(name).try_call(args, std::move(done));
  }

 private:
  enum class Stage : std::uint8_t { registering, hidden, enabling, ready, lost, failed };

  struct EarlyCall {
    RemoteMethod method;
    Args args;
    Completion done;
  };

  void handle_finder_state(FinderState state);
  void enable();
  bool send_later(const XrlName& name, const ArgsWriter& args, Completion&& done);
  void enter(Stage stage);

  Limits limits_;
  Router router_;
  MethodCache methods_;
  Events events_;
  Stage stage_ = Stage::registering;
  bool is_finalized_ = false;
  bool sends_at_once_ = false;
  std::deque<EarlyCall> early_calls_;
  std::size_t early_bytes_ = 0;
  Subscription finder_states_;
};

}  // namespace xipc::adapter
