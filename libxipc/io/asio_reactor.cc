#include "libxipc/io/asio_reactor.hh"

#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>

#include "libxipc/base/subscription.hh"
#include "libxipc/io/handler_memory.hh"

namespace xipc {
namespace {

namespace asio = boost::asio;
using Executor = asio::io_context::executor_type;

class AsioWatch final : public Reactor::Watch {
 public:
  AsioWatch(Reactor& reactor, asio::io_context& context, int descriptor,
            UniqueFunction<void()> on_ready)
      : reactor_(reactor),
        state_(std::make_shared<State>(context, descriptor, std::move(on_ready))) {}
  ~AsioWatch() override { state_->descriptor.release(); }

  void arm(bool for_writing) override {
    Direction& direction = for_writing ? state_->writing : state_->reading;
    if (std::exchange(direction.armed, true)) return;
    // An error counts as ready too: the owner's next read or write finds out what it is.
    const auto handler = [&reactor = reactor_, state = state_,
                          &direction](const boost::system::error_code& /*error*/) {
      const ThreadGuard guard = reactor.enter();
      direction.armed = false;
      if (state->descriptor.is_open()) state->on_ready();
    };
    using Base = asio::posix::descriptor_base;
    state_->descriptor.async_wait(for_writing ? Base::wait_write : Base::wait_read,
                                  asio::bind_allocator(direction.memory.allocator(), handler));
  }

 private:
  struct Direction {
    HandlerMemory memory;
    bool armed = false;
  };

  struct State {
    State(asio::io_context& context, int number, UniqueFunction<void()> callback)
        : descriptor(context, number), on_ready(std::move(callback)) {}

    asio::posix::basic_stream_descriptor<Executor> descriptor;
    UniqueFunction<void()> on_ready;
    Direction reading;
    Direction writing;
  };

  Reactor& reactor_;
  std::shared_ptr<State> state_;
};

class AsioAlarm final : public Reactor::Alarm {
 public:
  AsioAlarm(Reactor& reactor, asio::io_context& context) : reactor_(reactor), context_(context) {}
  ~AsioAlarm() override { cancel(); }

  void start(Duration delay, UniqueFunction<void()> callback) override {
    if (state_ && state_->callback) cancel();
    if (!state_) state_ = std::make_shared<State>(context_);
    state_->callback = std::move(callback);
    state_->timer.expires_after(delay);
    const auto handler = [&reactor = reactor_,
                          state = state_](const boost::system::error_code& /*cancelled*/) {
      const ThreadGuard guard = reactor.enter();
      if (auto wanted = std::move(state->callback)) wanted();
    };
    state_->timer.async_wait(asio::bind_allocator(state_->memory.allocator(), handler));
  }

 private:
  struct State {
    explicit State(asio::io_context& context) : timer(context) {}

    asio::steady_timer::rebind_executor<Executor>::other timer;
    /// Set while a wait is wanted. A state whose wait was cancelled is never used again.
    UniqueFunction<void()> callback;
    HandlerMemory memory;
  };

  void cancel() {
    if (const auto state = std::move(state_)) {
      state->timer.cancel();
      state->callback = {};
    }
  }

  Reactor& reactor_;
  asio::io_context& context_;
  std::shared_ptr<State> state_;
};

class AsioReactor final : public Reactor {
 public:
  explicit AsioReactor(asio::io_context& context) : context_(context) {}

  std::unique_ptr<Watch> make_watch(int descriptor, UniqueFunction<void()> on_ready) override {
    return std::make_unique<AsioWatch>(*this, context_, descriptor, std::move(on_ready));
  }

  std::unique_ptr<Alarm> make_alarm() override {
    return std::make_unique<AsioAlarm>(*this, context_);
  }

  void note_awake() override { post_slice(); }

 private:
  void post_slice() {
    if (poller().empty() || std::exchange(slice_due_, true)) return;
    asio::post(context_, asio::bind_allocator(memory_.allocator(), [this] { run_slice(); }));
  }

  void run_slice() {
    const ThreadGuard guard = enter();
    // Also when an exception passes through, the connections that are awake must get their turn.
    const Subscription afterwards([this] {
      slice_due_ = false;
      post_slice();
    });
    poller().run_slice();
  }

  asio::io_context& context_;
  HandlerMemory memory_;
  bool slice_due_ = false;
};

}  // namespace

std::unique_ptr<Reactor> make_asio_reactor(asio::io_context& context) {
  return std::make_unique<AsioReactor>(context);
}

}  // namespace xipc
