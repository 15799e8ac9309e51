#pragma once

// All that a router has for one target name: a route for each method, and a backlog.
//
// A call goes straight into its connection's buffer if its route is ready and nothing is waiting.
// Otherwise it joins the backlog, which empties only from the front. That is what keeps calls in
// order while some are still being resolved, without holding up any other name.

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libxipc/engine/string_map.hh"
#include "libxipc/router/link.hh"
#include "libxipc/router/operation.hh"

namespace xipc {

class Destinations;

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
  std::string method{};
  std::vector<Xrl> resolutions{};
  std::shared_ptr<Link> link{};
  Error failure{};
};

class Destination final : public Link::Observer, public std::enable_shared_from_this<Destination> {
 public:
  /// `family` is "finder" for a name that must be resolved; otherwise `name` is an address.
  Destination(Destinations& owner, std::string family, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::shared_ptr<Launcher>& launcher() const { return launcher_; }

  /// The whole of a call in the steady state. False, with nothing done, if it must go by call().
  bool try_direct(const Route& route, const ArgsWriter& args, Completion& done) {
    CallerSession* const session = route.direct;
    if (session == nullptr || waiting_calls_ != 0 || launcher_->is_behind() ||
        !session->has_room() || !session->fits(route.prefix, args)) {
      return false;
    }
    session->call(route.prefix, args, std::move(done));
    return true;
  }

  /// Fails with 212 unless has_room(). Returns the route, which may be kept for try_direct().
  std::shared_ptr<Route> call(std::string_view method, const ArgsWriter& args, Completion done,
                              const CallOptions& options);

  /// Waits in the backlog however full that is, since its caller is waiting too.
  void call(std::string_view method, const ArgsWriter& args, const OperationPtr& operation);

  [[nodiscard]] bool has_room() const;
  void wait_for_room(const OperationPtr& operation);

  /// The family of the connection last used, or nothing if there is none.
  [[nodiscard]] std::string family() const;

  /// Resolves `method`, or with none all methods, again before their next call.
  void forget(std::string_view method = {});

  /// A finder withdraws only the resolutions that it gave. So when one was lost, the next is asked
  /// for this name until it knows it, and meanwhile the routes stay as they are.
  void note_finder_loss() { is_known_to_finder_ = false; }
  void remind_finder();
  [[nodiscard]] bool must_remind_finder() const {
    return !is_known_to_finder_ && family_ == "finder" && !routes_.empty();
  }

  [[nodiscard]] std::size_t waiting_calls() const { return waiting_calls_; }
  [[nodiscard]] bool is_unused() const { return routes_.empty() && waiting_calls_ == 0; }

  /// Fails what is waiting and all later calls; or with no reason, drops them.
  void close(const std::optional<Error>& reason);

 private:
  struct WaitingCall {
    std::shared_ptr<Route> route;
    Args args;
    Completion done;
    /// Set if the call can end while it waits. Then it is not sent.
    OperationPtr operation;
  };

  void link_changed() override;
  void link_progressed() override { advance(); }

  std::shared_ptr<Route> submit(std::string_view method, const ArgsWriter& args, Completion done,
                                const OperationPtr& operation);
  void call_finder(std::string_view method, const ArgsWriter& args, Completion done);

  std::shared_ptr<Route> route_for(std::string_view method);
  void resolve(const std::shared_ptr<Route>& route);
  void attach(const std::shared_ptr<Route>& route, std::vector<Xrl> resolutions);
  void follow_link(const std::shared_ptr<Route>& route);
  void retire(const std::shared_ptr<Route>& route, Route::State state, Error failure = {});

  void advance_soon();
  void advance();
  bool release_front();

  /// In the backlog, or for the finder, on its link.
  std::size_t waiting_calls_ = 0;
  std::size_t waiting_bytes_ = 0;
  std::shared_ptr<Launcher> launcher_;
  /// Valid only while the launcher is not closed, since a Client may outlive its router.
  Destinations& owner_;
  std::string family_;
  std::string name_;
  StringMap<std::shared_ptr<Route>> routes_;
  /// Spares a run of calls to one method the hashing of its name.
  std::shared_ptr<Route> last_route_;
  std::shared_ptr<Link> last_link_;
  std::list<WaitingCall> backlog_;
  Waiters room_waiters_;
  std::optional<Error> refusal_;
  bool advance_posted_ = false;
  bool is_known_to_finder_ = true;
  bool is_reminding_finder_ = false;
};

}  // namespace xipc
