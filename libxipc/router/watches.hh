#pragma once

// Turns what finders say into one clean story for each watcher.
//
// XORP's finder replays instances that are not enabled yet and repeats births, so each birth is
// checked before it is passed on. When a finder returns, it knows nothing of what happened without
// it: instances that it does not announce within a few seconds are taken to have died.

#include <map>
#include <memory>
#include <string>

#include "libxipc/engine/finder_session.hh"
#include "libxipc/router/events.hh"
#include "libxipc/router/observers.hh"
#include "libxipc/router/operation.hh"

namespace xipc {

class Watches {
 public:
  enum class Kind : std::uint8_t { by_class, by_instance };
  using Callback = UniqueFunction<void(const TargetEvent&)>;

  Watches(std::string own_instance, SessionContext& context, Launcher& launcher);

  Subscription add(Kind kind, std::string_view name, Callback callback);

  /// Requires that the router is registered on this link. Calling it again changes nothing.
  void link_up(FinderSession& session);
  void link_down();

  void handle_event(const TargetEvent& event);
  void tick(Duration elapsed);
  [[nodiscard]] bool needs_ticks() const;
  void clear();

 private:
  using Topic = std::pair<Kind, std::string>;

  enum class Belief : std::uint8_t {
    /// Announced, but not yet found enabled. Watchers have not heard of it.
    doubtful,
    alive,
    /// Alive under the last finder, and not yet announced by this one.
    missing,
  };

  struct Instance {
    std::string class_name;
    Belief belief = Belief::doubtful;
  };

  struct Interest {
    enum class Stage : std::uint8_t { unknown_to_finder, asked, registered };

    Observers<TargetEvent> watchers;
    SortedStringMap<Instance> instances;
    Stage stage = Stage::unknown_to_finder;
  };

  void remove_if_unwatched(const Topic& topic);
  void register_interest(const Topic& topic, const std::shared_ptr<Interest>& interest);
  [[nodiscard]] std::vector<std::shared_ptr<Interest>> interests_in(const TargetEvent& event) const;
  void check_birth(const TargetEvent& event);
  void confirm_birth(const TargetEvent& event);
  void bury_missing();

  std::string own_instance_;
  SessionContext& context_;
  Launcher& launcher_;
  FinderSession* session_ = nullptr;
  std::map<Topic, std::shared_ptr<Interest>> interests_;
  Duration grace_left_{};
};

}  // namespace xipc
