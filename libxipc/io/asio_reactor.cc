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
      : descriptor_(descriptor),
        state_(std::make_shared<State>(reactor, context, descriptor, std::move(on_ready))) {}
  ~AsioWatch() override { disarm(); }

  void arm(bool for_writing) override {
    if (!state_->descriptor.is_open()) state_->descriptor.assign(descriptor_);
    Direction& direction = for_writing ? state_->writing : state_->reading;
    direction.is_armed = true;
    if (!direction.is_waiting) wait(state_, direction);
  }

  void disarm() override {
    state_->reading.is_armed = state_->writing.is_armed = false;
    state_->descriptor.release();
  }

 private:
  struct Direction {
    asio::posix::descriptor_base::wait_type type;
    HandlerMemory memory{};
    bool is_armed = false;
    /// Whether Asio has a handler, which may be that of a wait that was taken back.
    bool is_waiting = false;
  };

  struct State {
    State(Reactor& owner, asio::io_context& context, int number, UniqueFunction<void()> callback)
        : reactor(owner), descriptor(context, number), on_ready(std::move(callback)) {}

    Reactor& reactor;
    asio::posix::basic_stream_descriptor<Executor> descriptor;
    UniqueFunction<void()> on_ready;
    Direction reading{asio::posix::descriptor_base::wait_read};
    Direction writing{asio::posix::descriptor_base::wait_write};
  };

  static void wait(const std::shared_ptr<State>& state, Direction& direction) {
    const auto handler = [state, &direction](const boost::system::error_code& error) {
      const ThreadGuard guard = state->reactor.enter();
      direction.is_waiting = false;
      if (!direction.is_armed) return;
      if (error == asio::error::operation_aborted) {
        wait(state, direction);
        return;
      }
      // Any other error counts as ready: the owner's next read or write finds out what it is.
      direction.is_armed = false;
      state->on_ready();
    };
    direction.is_waiting = true;
    state->descriptor.async_wait(direction.type,
                                 asio::bind_allocator(direction.memory.allocator(), handler));
  }

  int descriptor_;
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
