#include "libxipc/io/descriptor_watch.hh"

#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>

#include "libxipc/io/handler_memory.hh"

namespace xipc {

namespace asio = boost::asio;

struct DescriptorWatch::State {
  struct Direction {
    HandlerMemory memory;
    bool armed = false;
  };

  State(asio::io_context& context, int number, UniqueFunction<void()> callback)
      : descriptor(context, number), on_ready(std::move(callback)) {}

  asio::posix::basic_stream_descriptor<asio::io_context::executor_type> descriptor;
  UniqueFunction<void()> on_ready;
  Direction reading;
  Direction writing;
};

DescriptorWatch::DescriptorWatch(EventLoop loop, int descriptor, UniqueFunction<void()> on_ready)
    : descriptor_(descriptor),
      state_(std::make_shared<State>(loop.context(), descriptor, std::move(on_ready))) {}

DescriptorWatch::~DescriptorWatch() { state_->descriptor.release(); }

void DescriptorWatch::arm(bool for_writing) {
  State::Direction& direction = for_writing ? state_->writing : state_->reading;
  if (std::exchange(direction.armed, true)) return;
  // An error counts as ready too: the owner's next read or write finds out what it is.
  const auto handler = [state = state_, &direction](const boost::system::error_code& /*error*/) {
    direction.armed = false;
    if (state->descriptor.is_open()) state->on_ready();
  };
  using Base = asio::posix::descriptor_base;
  state_->descriptor.async_wait(for_writing ? Base::wait_write : Base::wait_read,
                                asio::bind_allocator(direction.memory.allocator(), handler));
}

}  // namespace xipc
