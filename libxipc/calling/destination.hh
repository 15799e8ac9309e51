#pragma once

// All that a router has for one target name. A call goes straight into its connection's buffer if
// its route is ready and nothing is waiting. Otherwise it joins the backlog, and this class does
// what that says.

#include <memory>
#include <optional>
#include <string>

#include "libxipc/base/callback_list.hh"
#include "libxipc/calling/backlog.hh"
#include "libxipc/calling/link.hh"
#include "libxipc/operations/launcher.hh"

namespace xipc {

class Destinations;

class Destination final : public Link::Observer, public std::enable_shared_from_this<Destination> {
 public:
  /// `family` is "finder" for a name that must be resolved; otherwise `name` is an address.
  Destination(Destinations& owner, std::string family, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::shared_ptr<Launcher>& launcher() const { return launcher_; }

  /// The whole of a call in the steady state. False, with nothing done, if it must go by call().
  [[gnu::always_inline]] bool try_direct(Route& route, const ArgsWriter& args, Completion& done,
                                         const CallOptions& options) {
    if (!is_clear(route, args) || context_->observers.want(route.method)) return false;
    route.has_shown_key = true;
    CallerSession& session = *route.direct;
    const std::uint32_t seqno = session.call(route.prefix, args, std::move(done));
    if (options.timeout != Duration::zero()) session.set_deadline(seqno, options.timeout);
    return true;
  }
  bool try_direct(std::string_view method, const ArgsWriter& args, Completion& done,
                  const CallOptions& options) {
    Route* const route = routes_.find(method);
    return route != nullptr && try_direct(*route, args, done, options);
  }

  /// Fails with 212 unless has_room(). Returns the route, which may be kept for try_direct().
  RoutePtr call(std::string_view method, const ArgsWriter& args, Completion done,
                const CallOptions& options);

  /// Its caller is waiting too, so it fails with 212 only at the far higher `max_waiting_` limits.
  void call(std::string_view method, const ArgsWriter& args, const OperationPtr& operation);

  [[nodiscard]] bool has_room() const {
    if (launcher_->is_closed()) return false;
    const CallerSession* const open = session();
    const Limits& limits = context_->limits;
    return waiting_calls() + (open != nullptr ? open->pending_calls() : 0) <
               limits.max_queued_calls &&
           waiting_bytes() + (open != nullptr ? open->unsent_bytes() : 0) < limits.max_queued_bytes;
  }
  void wait_for_room(const OperationPtr& operation);

  /// The connection last used, if it is open.
  [[nodiscard]] CallerSession* session() const {
    return last_link_ ? last_link_->session() : nullptr;
  }

  /// That of session(), or empty.
  [[nodiscard]] std::string_view family() const {
    return session() != nullptr ? std::string_view(session()->peer().family) : "";
  }

  /// Fails the calls that wait for room with 212; with none, the waits for room. False if there
  /// were neither.
  bool shed_excess();

  /// Resolves `method`, or with none all methods, again before their next call.
  void forget(std::string_view method = {});

  /// A finder withdraws only the resolutions that it gave. So when one was lost, the next is asked
  /// for this name until it knows it, and meanwhile the routes that were used stay as they are.
  void note_finder_loss();

  void remind_finder();
  [[nodiscard]] bool must_remind_finder() const {
    return !is_known_to_finder_ && family_ == "finder" && !routes_.empty();
  }

  /// In the backlog, or for the finder, on its link.
  [[nodiscard]] std::size_t waiting_calls() const { return backlog_.size() + finder_calls_; }
  [[nodiscard]] bool has_backlog() const { return !backlog_.empty(); }
  [[nodiscard]] bool is_unused() const {
    return routes_.empty() && waiting_calls() == 0 && room_waits_.empty();
  }

  /// Fails what is waiting, and all later calls.
  void close(const Error& reason);

 private:
  [[nodiscard]] bool is_clear(const Route& route, const ArgsWriter& args) const {
    const CallerSession* const direct = route.direct;
    return direct != nullptr && backlog_.empty() && !launcher_->is_behind() && direct->has_room() &&
           direct->fits(route.prefix, args);
  }
  [[nodiscard]] std::size_t waiting_bytes() const { return backlog_.bytes() + finder_bytes_; }

  void link_changed() override;
  void link_progressed() override { advance(); }

  /// Shows the observers a call, and returns what shows them its end.
  Completion observe(std::string_view method, const ArgsWriter& args);

  RoutePtr submit(std::string_view method, const ArgsWriter& args, Completion done,
                  const OperationPtr& operation);
  void call_finder(std::string_view method, const ArgsWriter& args, Completion done,
                   const OperationPtr& operation);
  void send(Route& route, const ArgsWriter& args, Completion done, const OperationPtr& operation);

  void resolve(const RoutePtr& route);
  void attach(const RoutePtr& route, std::vector<Xrl> resolutions);
  void take_link_state(const RoutePtr& route);

  void advance_soon();
  void advance();
  void work_off_backlog();
  bool try_to_send(Backlog::Call& call);
  void fail_backlog(const Error& reason);

  Routes routes_;
  Backlog backlog_;
  std::shared_ptr<Launcher> launcher_;
  std::shared_ptr<SessionContext> context_;
  /// Valid only while the launcher is not closed, since a Client may outlive its router.
  Destinations& owner_;
  std::string family_;
  std::string name_;
  std::shared_ptr<Link> last_link_;
  std::size_t finder_calls_ = 0;
  std::size_t finder_bytes_ = 0;
  CallbackList<Result<void>> room_waits_;
  std::optional<Error> refusal_;
  bool advance_posted_ = false;
  bool is_known_to_finder_ = true;
  bool is_reminding_finder_ = false;
};

}  // namespace xipc
