#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/operations/operation.hh"

namespace xipc {

/// Starts operations on a router's thread, in the order asked, from any thread.
///
/// `start(operation)` hands one to whatever will complete it, and must not complete it itself.
class XIPC_API Launcher : public std::enable_shared_from_this<Launcher> {
 public:
  explicit Launcher(EventLoop loop) : loop_(loop) {}

  [[nodiscard]] EventLoop loop() const { return loop_; }

  /// Any thread may call these two.
  template <typename Start>
  void launch(OperationPtr operation, Start start, const CallOptions& options) {
    if (loop_.is_running_in_this_thread()) {
      launch_here(operation, start, options);
    } else {
      hand_over({std::move(operation), std::move(start), options});
    }
  }
  void cancel(std::weak_ptr<Operation> operation);

  /// For the router's own thread, whether or not it is running the io_context yet.
  template <typename Start>
  void launch_here(const OperationPtr& operation, Start& start, const CallOptions& options) {
    catch_up();
    if (admit(*operation, options)) start(operation);
  }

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
    UniqueFunction<void(const OperationPtr&)> start;
    CallOptions options;
  };

  void hand_over(Request request);
  bool admit(Operation& operation, const CallOptions& options);

  EventLoop loop_;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> behind_ = false;
  std::mutex mutex_;
  std::vector<Request> inbox_;
};

}  // namespace xipc
