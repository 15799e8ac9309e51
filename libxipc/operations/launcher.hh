#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "libxipc/base/api.hh"
#include "libxipc/operations/operation.hh"

namespace xipc {

class TaskQueue;

/// Starts operations on a router's thread, in the order asked, from any thread.
///
/// `start(operation)` hands one to whatever will complete it, and must not complete it itself.
class XIPC_API Launcher : public std::enable_shared_from_this<Launcher> {
 public:
  Launcher(EventLoop loop, std::shared_ptr<TaskQueue> tasks)
      : loop_(loop), tasks_(std::move(tasks)) {}

  [[nodiscard]] EventLoop loop() const { return loop_; }

  /// Any thread may call these three. hand_over() runs `start` on the router's, soon.
  template <typename Start>
  void launch(OperationPtr operation, Start start, const CallOptions& options) {
    if (loop_.is_running_in_this_thread()) {
      launch_here(operation, start, options);
      return;
    }
    hand_over([this, operation = std::move(operation), start = std::move(start), options] {
      launch_here(operation, start, options);
    });
  }
  void hand_over(UniqueFunction<void()> start);
  void cancel(std::weak_ptr<Operation> operation);

  /// For the router's own thread, whether or not it is running the io_context yet.
  template <typename Start>
  void launch_here(const OperationPtr& operation, const Start& start, const CallOptions& options) {
    catch_up();
    if (admit(*operation, options)) start(operation);
  }

  /// Whether operations that were asked for earlier have yet to start.
  [[nodiscard]] bool is_behind() const { return behind_.load(std::memory_order_relaxed); }
  void catch_up();

  /// Runs `task` from the event loop, after those posted before, unless the router has gone by
  /// then.
  void post(UniqueFunction<void()> task);
  void complete_later(OperationPtr operation, Result<void> result = {});
  void fail_later(Completion done, Error error);

  /// From now on, operations and tasks are dropped.
  void close();
  [[nodiscard]] bool is_closed() const { return closed_; }

 private:
  using Inbox = std::deque<UniqueFunction<void()>>;

  bool admit(Operation& operation, const CallOptions& options);

  EventLoop loop_;
  std::shared_ptr<TaskQueue> tasks_;
  std::atomic<bool> closed_ = false;
  std::atomic<bool> behind_ = false;
  bool is_catching_up_ = false;
  std::mutex mutex_;
  Inbox inbox_;
};

}  // namespace xipc
