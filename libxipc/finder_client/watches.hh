#pragma once

#include <map>
#include <memory>
#include <string>

#include "libxipc/finder_client/finder_link.hh"
#include "libxipc/finder_client/watch_state.hh"

namespace xipc {

/// Carries a WatchState's questions to the finder, and its news to the watchers' callbacks.
class Watches {
 public:
  using Kind = WatchState::Kind;
  using Callback = UniqueFunction<void(const TargetEvent&)>;

  Watches(std::string own_instance, FinderLink& finder, SessionContext& context,
          Launcher& launcher);

  /// `callback` never runs inside this call.
  Subscription add(Kind kind, std::string_view name, Callback callback);

  /// Requires that the router is registered on this link. Calling it again changes nothing.
  void link_up();
  void link_down();

  void handle_event(const TargetEvent& event);
  void tick(Duration elapsed);
  [[nodiscard]] bool needs_ticks() const { return state_.needs_ticks(); }

  /// Drops every callback.
  void clear();

 private:
  void ask_questions();
  void ask(const WatchState::Question& question);
  template <typename Method>
  void ask(const typename Method::Args& args, const WatchState::Question& question);
  void tell_news();

  std::string own_instance_;
  FinderLink& finder_;
  SessionContext& context_;
  Launcher& launcher_;
  WatchState state_;
  std::map<WatchState::WatcherId, std::shared_ptr<Callback>> callbacks_;
  bool is_up_ = false;
};

}  // namespace xipc
