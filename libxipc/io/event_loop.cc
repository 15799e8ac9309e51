#include "libxipc/io/event_loop.hh"

#include <atomic>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <map>

#include "libxipc/io/handler_memory.hh"
#include "libxipc/io/poller.hh"

namespace xipc {

namespace asio = boost::asio;

class EventLoop::Service final : public asio::execution_context::service {
 public:
  using key_type = Service;
  static inline asio::execution_context::id id;

  explicit Service(asio::io_context& context) : service(context), context_(context) {}

  [[nodiscard]] bool is_shut_down() const { return shut_down_; }

  void wake(std::shared_ptr<Pollable> pollable) {
    if (shut_down_) return;
    poller_.add(std::move(pollable));
    post_slice();
  }

  Subscription at_shutdown(UniqueFunction<void()> task) {
    shutdown_tasks_->emplace(++last_task_, std::move(task));
    return Subscription([tasks = shutdown_tasks_, number = last_task_] { tasks->erase(number); });
  }

 private:
  using Tasks = std::map<std::uint64_t, UniqueFunction<void()>>;

  void post_slice() {
    if (poller_.empty() || std::exchange(slice_due_, true)) return;
    asio::post(context_, asio::bind_allocator(memory_.allocator(), [this] { run_slice(); }));
  }

  void run_slice() {
    // Also when an exception passes through, the connections that are awake must get their turn.
    const Subscription afterwards([this] {
      slice_due_ = false;
      post_slice();
    });
    poller_.run_slice();
  }

  void shutdown() override {
    shut_down_ = true;
    while (!shutdown_tasks_->empty()) shutdown_tasks_->extract(shutdown_tasks_->begin()).mapped()();
    poller_.clear();
  }

  asio::io_context& context_;
  Poller poller_;
  HandlerMemory memory_;
  bool slice_due_ = false;
  std::atomic<bool> shut_down_ = false;
  std::shared_ptr<Tasks> shutdown_tasks_ = std::make_shared<Tasks>();
  std::uint64_t last_task_ = 0;
};

EventLoop::EventLoop(asio::io_context& context)
    : context_(&context), service_(&asio::use_service<Service>(context)) {}

void EventLoop::post(UniqueFunction<void()> task) const {
  if (!service_->is_shut_down()) asio::post(*context_, std::move(task));
}

bool EventLoop::is_running_in_this_thread() const {
  return context_->get_executor().running_in_this_thread();
}

void EventLoop::rethrow_later(std::exception_ptr exception) const {
  post([exception = std::move(exception)] { std::rethrow_exception(exception); });
}

void EventLoop::wake(std::shared_ptr<Pollable> pollable) const {
  service_->wake(std::move(pollable));
}

Subscription EventLoop::at_shutdown(UniqueFunction<void()> task) const {
  return service_->at_shutdown(std::move(task));
}

}  // namespace xipc
