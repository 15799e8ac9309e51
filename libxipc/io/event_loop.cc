#include "libxipc/io/event_loop.hh"

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <map>

#include "libxipc/io/asio_reactor.hh"
#include "libxipc/io/fork_guard.hh"
#include "libxipc/io/standard_descriptors.hh"

namespace xipc {

namespace asio = boost::asio;

class EventLoop::Service final : public asio::execution_context::service {
 public:
  using key_type = Service;
  static inline asio::execution_context::id id;

  explicit Service(asio::io_context& context) : Service(context, make_asio_reactor(context)) {}
  Service(asio::execution_context& context, std::unique_ptr<Reactor> reactor)
      : service(context), reactor_(std::move(reactor)) {}

  [[nodiscard]] bool is_shut_down() const { return shut_down_; }
  [[nodiscard]] Reactor& reactor() const { return *reactor_; }

  Subscription at_shutdown(UniqueFunction<void()> task) {
    shutdown_tasks_->emplace(++last_task_, std::move(task));
    return Subscription([tasks = shutdown_tasks_, number = last_task_] { tasks->erase(number); });
  }

 private:
  using Tasks = std::map<std::uint64_t, UniqueFunction<void()>>;

  void notify_fork(asio::execution_context::fork_event event) override {
    expect_takeover_by_child(event == asio::execution_context::fork_prepare);
  }

  void shutdown() override {
    shut_down_ = true;
    while (!shutdown_tasks_->empty()) shutdown_tasks_->extract(shutdown_tasks_->begin()).mapped()();
    reactor_->poller().clear();
  }

  std::unique_ptr<Reactor> reactor_;
  std::atomic<bool> shut_down_ = false;
  std::shared_ptr<Tasks> shutdown_tasks_ = std::make_shared<Tasks>();
  std::uint64_t last_task_ = 0;
};

EventLoop::EventLoop(asio::io_context& context)
    : context_(&context), service_(&asio::use_service<Service>(context)) {
  reserve_standard_descriptors();
}

EventLoop::EventLoop(asio::io_context& context, std::unique_ptr<Reactor> reactor)
    : context_(&context), service_(&asio::make_service<Service>(context, std::move(reactor))) {}

Reactor& EventLoop::reactor() const { return service_->reactor(); }

void EventLoop::post(UniqueFunction<void()> task) const {
  if (service_->is_shut_down()) return;
  asio::post(*context_, [&reactor = reactor(), task = std::move(task)]() mutable {
    const ThreadGuard guard = reactor.enter();
    std::exchange(task, {})();
  });
  reactor().note_post();
}

bool EventLoop::is_running_in_this_thread() const {
  return context_->get_executor().running_in_this_thread();
}

void EventLoop::rethrow_later(std::exception_ptr exception) const {
  post([exception = std::move(exception)] { std::rethrow_exception(exception); });
}

void EventLoop::wake(std::shared_ptr<Pollable> pollable) const {
  if (service_->is_shut_down()) return;
  reactor().poller().add(std::move(pollable));
  reactor().note_awake();
}

Subscription EventLoop::at_shutdown(UniqueFunction<void()> task) const {
  return service_->at_shutdown(std::move(task));
}

}  // namespace xipc
