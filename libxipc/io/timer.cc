#include "libxipc/io/timer.hh"

#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>

#include "libxipc/io/handler_memory.hh"

namespace xipc {

namespace asio = boost::asio;

struct Timer::State {
  explicit State(asio::io_context& context) : timer(context) {}

  asio::steady_timer::rebind_executor<asio::io_context::executor_type>::other timer;
  /// Set while a wait is wanted. A state whose wait was cancelled is never used again.
  UniqueFunction<void()> callback;
  HandlerMemory memory;
};

void Timer::start(Duration delay, UniqueFunction<void()> callback) {
  if (state_ && state_->callback) cancel();
  if (!state_) state_ = std::make_shared<State>(loop_.context());
  state_->callback = std::move(callback);
  state_->timer.expires_after(delay);
  state_->timer.async_wait(asio::bind_allocator(
      state_->memory.allocator(), [state = state_](const boost::system::error_code& /*cancelled*/) {
        if (auto wanted = std::move(state->callback)) wanted();
      }));
}

void Timer::cancel() {
  if (const auto state = std::move(state_)) {
    state->timer.cancel();
    state->callback = {};
  }
}

}  // namespace xipc
