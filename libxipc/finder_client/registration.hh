#pragma once

// Makes the finder's record of a router match the methods that it offers, on each new link and
// after each change.
//
// It introduces the router, adds each method for each endpoint, and enables the router last, so
// that no caller finds it half there. Changes are kept as a set of names and sent as the link has
// room, so a method that comes and goes a thousand times costs one entry.

#include <string>
#include <vector>

#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/finder_client/finder_link.hh"

namespace xipc {

/// One way to reach a router.
struct Endpoint {
  std::string family;
  std::string address;
};

class Registration {
 public:
  struct Identity {
    std::string class_name;
    std::string instance_name;
    /// With none, the router only checks that the finder answers.
    std::vector<Endpoint> endpoints;
    bool singleton = false;
  };

  struct Events {
    /// Once on each link: the finder has the methods that there were when the link came up.
    UniqueFunction<void()> registered;
    /// Each time that the finder has caught up with every change, or has refused something.
    UniqueFunction<void(const Result<void>&)> settled;
  };

  Registration(Identity identity, Dispatcher& dispatcher, FinderLink& finder, Launcher& launcher,
               Events events);

  void link_up();

  /// Takes the router out of the finder for good. Disabling it would not do: XORP's finder would
  /// announce its death a second time when the link closes, and its BGP aborts on that.
  void leave();

  void method_changed(const std::string& name);
  void set_enabled(bool enabled);

  /// Asks again if the finder refused the instance, as it does while a singleton is taken.
  void retry();

  [[nodiscard]] bool is_settled() const;
  [[nodiscard]] const Identity& identity() const { return identity_; }

 private:
  enum class Stage : std::uint8_t { asking, accepted, turned_down, incomplete, left };

  template <typename Method, typename OnSuccess>
  void ask(const typename Method::Args& args, OnSuccess on_success);

  void introduce();
  void advance_soon();
  void advance();
  void advance_enabling();
  void update_method(const std::string& name);

  Identity identity_;
  Dispatcher& dispatcher_;
  FinderLink& finder_;
  Launcher& launcher_;
  Events events_;
  std::string cookie_;
  bool wants_enabled_ = false;
  bool advance_posted_ = false;

  // The state of the current link.
  Stage stage_ = Stage::asking;
  SortedStrings changed_;
  SortedStringMap<std::weak_ptr<MethodRecord>> registered_;
  std::size_t unanswered_ = 0;
  /// The answers still to come before the next step. Questions that are asked meanwhile do not
  /// count, or methods that keep changing would hide the router for ever.
  std::optional<std::size_t> awaited_;
  bool is_registered_ = false;
  bool enabled_ = false;
};

}  // namespace xipc
