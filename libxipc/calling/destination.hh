#pragma once

// Takes the calls to one target name, and sends them on in order. A call goes straight into its
// connection's buffer if its route is ready and nothing is waiting. Otherwise it joins the Backlog,
// and this class does what that says. The Resolver finds the routes, and the Room paces the
// program.

#include <memory>
#include <optional>
#include <string>

#include "libxipc/calling/backlog.hh"
#include "libxipc/calling/calls_to_finder.hh"
#include "libxipc/calling/resolver.hh"
#include "libxipc/calling/room.hh"

namespace xipc {

class Destination final : private Room::Queue, public std::enable_shared_from_this<Destination> {
 public:
  /// `family` is "finder" for a name that must be resolved; otherwise `name` is an address.
  Destination(Destinations& owner, std::string family, std::string name);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination() { resolver_->close(); }

  [[nodiscard]] const std::string& name() const { return resolver_->name(); }
  [[nodiscard]] const std::shared_ptr<Launcher>& launcher() const { return launcher_; }
  [[nodiscard]] Resolver& resolver() const { return *resolver_; }

  /// The whole of a call in the steady state. False, with nothing done, if it must go by call().
  [[gnu::always_inline]] bool try_direct(Route& route, const ArgsWriter& args, Completion& done,
                                         const CallOptions& options) {
    if (!is_clear(route, args) ||
        !route.direct->load().is_below(Window::low_mark(context_->limits)) ||
        context_->observers.want(route.method)) {
      return false;
    }
    send_plain(route, args, std::move(done), options);
    return true;
  }
  bool try_direct(std::string_view method, const ArgsWriter& args, Completion& done,
                  const CallOptions& options) {
    Route* const route = routes_.find(method);
    return route != nullptr && try_direct(*route, args, done, options);
  }

  /// Returns the route, which may be kept for try_direct().
  RoutePtr call(std::string_view method, const ArgsWriter& args, Completion&& done,
                const CallOptions& options);
  void call(std::string_view method, const ArgsWriter& args, const OperationPtr& operation);

  [[nodiscard]] bool has_room() {
    const CallerSession* const open = session();
    return (open != nullptr && backlog_.empty() && open->load().is_below(low_mark())) ||
           ask_for_room();
  }
  void wait_for_room(const OperationPtr& operation);

  /// The connection of the routes, if it is open.
  [[nodiscard]] CallerSession* session() const { return resolver_->session(); }

  /// That of session(), or empty.
  [[nodiscard]] std::string_view family() const {
    return session() != nullptr ? std::string_view(session()->peer().family) : "";
  }

  /// The calls that are on no connection to a target.
  [[nodiscard]] Load waiting() const {
    return to_finder_ ? backlog_.load() + to_finder_->load() : backlog_.load();
  }
  [[nodiscard]] Load above_mark() const { return load() - low_mark(); }
  [[nodiscard]] bool has_backlog() const { return !backlog_.empty(); }
  [[nodiscard]] bool is_unused() const {
    return routes_.empty() && waiting().calls == 0 && !room_.has_waiters();
  }

  /// Frees the memory of a burst, if that is over.
  void trim() { context_->burst_memory.note_freed(backlog_.trim()); }

  /// Fails what is waiting, and all later calls.
  void close(const Error& reason);

 private:
  [[nodiscard]] bool is_clear(const Route& route, const ArgsWriter& args) const {
    const CallerSession* const direct = route.direct;
    return direct != nullptr && backlog_.empty() && !launcher_->is_behind() &&
           direct->fits(route.prefix, args);
  }
  [[gnu::always_inline]] static void send_plain(Route& route, const ArgsWriter& args,
                                                Completion&& done, const CallOptions& options) {
    route.has_shown_key = true;
    CallerSession& session = *route.direct;
    const std::uint32_t seqno = session.call(route.prefix, args, std::move(done));
    if (options.timeout != Duration::zero()) session.set_deadline(seqno, options.timeout);
  }

  [[nodiscard]] Load low_mark() const { return Window::low_mark(context_->limits); }
  [[nodiscard]] Load load() const override {
    const CallerSession* const open = session();
    return open != nullptr ? waiting() + open->load() : waiting();
  }
  [[nodiscard]] CallerSession* drained_session() const override;
  void check_later() override;
  void offer_soon() override { advance_soon(); }
  [[nodiscard]] TurnBudget new_turn() const override {
    return TurnBudget(std::chrono::steady_clock::now());
  }
  std::shared_ptr<void> pin() override { return shared_from_this(); }

  bool ask_for_room();

  /// Shows the observers a call, and returns what shows them its end, if any wants that.
  Completion observe(std::string_view method, const ArgsWriter& args);
  Result<void> admit(std::size_t bytes);
  RoutePtr submit(std::string_view method, const ArgsWriter& args, Backlog::Call call,
                  const CallOptions& options);
  void call_finder(std::string_view method, const ArgsWriter& args, Backlog::Call call);
  void join_backlog(Backlog::Call call, const ArgsWriter& args);
  void give_deadline(Backlog::Call& call, const CallOptions& options);
  static void send(Backlog::Call call, const ArgsWriter& args);
  void fail_later(std::deque<Backlog::Call> calls, const Error& error);
  void fail_later(Backlog::Call call, const Error& error);

  void advance_soon();
  void advance_after_failures();
  void advance();
  void work_off_backlog();

  std::shared_ptr<Launcher> launcher_;
  std::shared_ptr<SessionContext> context_;
  /// Valid only while the launcher is not closed, since a Client may outlive its router.
  Destinations& owner_;
  std::shared_ptr<Resolver> resolver_;
  Routes& routes_;
  Backlog backlog_;
  Room room_;
  Timer room_timer_;
  /// Set if the name is "finder".
  std::optional<CallsToFinder> to_finder_;
  std::optional<Error> refusal_;
  std::size_t failures_awaited_ = 0;
  bool advance_posted_ = false;
};

}  // namespace xipc
