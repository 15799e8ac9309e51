#pragma once

// A call with a plain callback and no deadline needs nothing from this file. Everything else that
// completes later (a call with a deadline or a completion token, or any wait) is an Operation: the
// one place where a reply, a timeout and a cancellation race, and the first of them wins.

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <vector>

#include "libxipc/engine/completion.hh"
#include "libxipc/io/timer.hh"
#include "libxipc/router/options.hh"

namespace xipc {

/// Owned by whatever would complete it. If they all let go, its completion is dropped unrun.
class Operation : public std::enable_shared_from_this<Operation> {
 public:
  explicit Operation(Completion done) : done_(std::move(done)) {}

  [[nodiscard]] bool is_finished() const { return !done_; }
  void complete(const Outcome& outcome);
  void fail(const Error& error) { complete({.error = &error}); }
  void set_deadline(EventLoop loop, Duration timeout);
  void cancel_deadline() { deadline_.reset(); }

  /// Keeps `subscription` until the operation ends.
  void hold(Subscription subscription) { held_ = std::move(subscription); }

 private:
  Completion done_;
  std::optional<Timer> deadline_;
  Subscription held_;
};

using OperationPtr = std::shared_ptr<Operation>;

/// Hands an operation to whatever will complete it, and must not complete it itself. It can be
/// copied because Asio's `deferred` may copy an operation that has not started.
using Starter = std::function<void(const OperationPtr&)>;

/// Starts operations on a router's thread, in the order asked, from any thread.
class Launcher : public std::enable_shared_from_this<Launcher> {
 public:
  explicit Launcher(EventLoop loop) : loop_(loop) {}

  [[nodiscard]] EventLoop loop() const { return loop_; }

  /// Any thread may call these two.
  void launch(OperationPtr operation, Starter start, const CallOptions& options);
  void cancel(std::weak_ptr<Operation> operation);

  /// For the router's own thread, whether or not it is running the io_context yet.
  void launch_here(const OperationPtr& operation, Starter& start, const CallOptions& options);

  /// Whether operations that were asked for earlier have yet to start.
  [[nodiscard]] bool is_behind() const { return behind_.load(std::memory_order_relaxed); }
  void catch_up();

  /// Runs `task` from the event loop, unless the router has gone by then.
  void post(UniqueFunction<void()> task);
  void complete_later(OperationPtr operation, Result<void> result = {});
  void fail_later(Completion done, Error error);

  /// From now on, operations and tasks are dropped.
  void close();
  [[nodiscard]] bool is_closed() const { return closed_; }

 private:
  struct Request {
    OperationPtr operation;
    Starter start;
    CallOptions options;
  };

  void begin(const OperationPtr& operation, Starter& start, const CallOptions& options);

  EventLoop loop_;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> behind_ = false;
  std::mutex mutex_;
  std::vector<Request> inbox_;
};

/// Operations that wait for the same thing.
class Waiters {
 public:
  [[nodiscard]] bool empty() const { return waiting_.empty(); }
  void add(OperationPtr operation);

  /// Each completes from a handler of its own.
  void complete_all(Launcher& launcher, const Result<void>& result);

  /// The one that has waited longest, or null.
  OperationPtr take_first();
  void put_first(Waiters earlier) { waiting_.splice(waiting_.begin(), earlier.waiting_); }
  void clear() { std::exchange(waiting_, {}).clear(); }

 private:
  std::list<OperationPtr> waiting_;
  std::size_t size_after_pruning_ = 0;
};

/// A bare callable, which runs on the router's thread and may take views. Anything else is an Asio
/// completion token.
template <typename F, typename... Values>
concept PlainCallback = !requires { typename std::decay_t<F>::executor_type; } &&
                        !requires { typename std::decay_t<F>::cancellation_slot_type; } &&
                        !requires { typename std::decay_t<F>::allocator_type; } &&
                        (requires(std::decay_t<F>& callback) {
                          { callback(std::declval<Result<Values>>()) } -> std::same_as<void>;
                        } || ...);

/// If the compiler says that this is incomplete, include <libxipc/asio.hh>, which completion tokens
/// need, or check the type that your callback takes.
template <typename Values, typename Token>
struct TokenSupport;

/// Starts a wait, which completes with a Result<void>. `name` must be a literal.
template <typename Token>
auto start_wait(const std::shared_ptr<Launcher>& launcher, std::string_view name, Starter start,
                Token&& token, const CallOptions& options) {
  if constexpr (PlainCallback<Token, void>) {
    auto done = [callback = std::forward<Token>(token), name](const Outcome& outcome) mutable {
      callback(decode_outcome<void>(outcome, name));
    };
    launcher->launch_here(std::make_shared<Operation>(std::move(done)), start, options);
  } else {
    return TokenSupport<void, Token>::initiate(launcher, name, std::move(start),
                                               std::forward<Token>(token), options);
  }
}

}  // namespace xipc
