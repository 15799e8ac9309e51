#pragma once

// Finds the way to each method of one target name, and keeps all of them on one connection.
//
// A finder withdraws only the resolutions that it gave. So when one was lost, the routes that were
// used stay as they are, and the next finder is asked for the name until it knows it. If any answer
// leads to another instance than the routes do, they all move there.

#include <memory>
#include <string>

#include "libxipc/calling/link.hh"
#include "libxipc/calling/routes.hh"

namespace xipc {

class Destinations;

class Resolver final : public Link::Observer, public std::enable_shared_from_this<Resolver> {
 public:
  /// None runs after close().
  struct Events {
    /// Calls may be able to go on. It may run the program's callbacks.
    UniqueFunction<void()> advance;
    /// The same, but it must only schedule that.
    UniqueFunction<void()> advance_soon;
    /// A link has failed, and the calls that were on it will hear so from the context's tasks.
    UniqueFunction<void()> link_failed;
  };

  /// `family` is "finder" for a name that must be resolved; otherwise `name` is an address.
  Resolver(Destinations& owner, std::string family, std::string name, Events events)
      : owner_(owner),
        family_(std::move(family)),
        name_(std::move(name)),
        events_(std::move(events)) {}

  [[nodiscard]] const std::string& family() const { return family_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  Routes& routes() { return routes_; }

  /// That of the routes, or null.
  [[nodiscard]] Link* link() const { return link_.get(); }
  /// That link's, while it is open.
  [[nodiscard]] CallerSession* session() const { return session_; }

  /// For a route that is new. It may fail at once.
  void resolve(const RoutePtr& route);

  /// Resolves `method`, or with none all methods, again before their next call.
  void forget(std::string_view method = {});

  /// `has_backlog` says that calls are about to use the routes.
  void note_finder_loss(bool has_backlog);
  void remind_finder();
  [[nodiscard]] bool must_remind_finder() const {
    return !is_known_to_finder_ && family_ == "finder" && !routes_.empty();
  }

  void close();

 private:
  void link_changed() override;
  void link_progressed() override;
  void link_lost_key(std::string_view keyed_method) override;

  void use_link(std::shared_ptr<Link> link);
  void attach(const RoutePtr& route, std::vector<Xrl> resolutions);
  void take_link_state(const RoutePtr& route);

  /// Valid until close().
  Destinations& owner_;
  std::string family_;
  std::string name_;
  Events events_;
  Routes routes_;
  std::shared_ptr<Link> link_;
  CallerSession* session_ = nullptr;
  std::size_t reminders_ = 0;
  bool is_known_to_finder_ = true;
  bool is_reminding_finder_ = false;
  bool is_closed_ = false;
};

}  // namespace xipc
