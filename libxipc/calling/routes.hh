#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "libxipc/base/string_map.hh"
#include "libxipc/engine/caller_session.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc {

class Link;

/// One resolution of one method. It only moves forward: when it is retired, a new one is made.
struct Route {
  enum class State : std::uint8_t {
    resolving,
    connecting,
    ready,
    /// The finder withdrew it. Calls that wait for it were never sent, so they resolve again.
    stale,
    /// Calls that wait for it fail.
    failed,
  };

  /// Set while calls may skip the backlog.
  CallerSession* direct = nullptr;
  RequestPrefix prefix{};
  State state = State::resolving;
  /// A target honours a key for good once a call has shown it, and otherwise not for long.
  bool has_shown_key = false;
  std::string method{};
  /// Set once it is ready.
  std::string keyed_method{};
  std::vector<Xrl> resolutions{};
  std::shared_ptr<Link> link{};
  Error failure{};
};

using RoutePtr = std::shared_ptr<Route>;

/// The current route for each method of one target name. It does no I/O.
class Routes {
 public:
  /// Null if the method has none.
  Route* find(std::string_view method);

  /// One that is new waits for take_new().
  RoutePtr for_method(std::string_view method);

  /// The next route that is to be resolved, or null.
  RoutePtr take_new();

  void fail(const RoutePtr& route, Error failure);

  /// Makes the route of `method`, or with none every route, stale. An answer that is still to come
  /// was given after this news and takes it into account, so such a route stays.
  void forget(std::string_view method = {});

  /// Makes every route stale.
  void clear();

  [[nodiscard]] bool empty() const { return routes_.empty(); }
  [[nodiscard]] std::vector<RoutePtr> all() const;

 private:
  void retire(RoutePtr route, Route::State state);

  StringMap<RoutePtr> routes_;
  std::list<RoutePtr> new_;
  /// Spares a run of calls to one method the hashing of its name.
  RoutePtr last_;
};

}  // namespace xipc
