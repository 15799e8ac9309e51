#pragma once

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>

#include "libxipc/asio.hh"

namespace route_feed {

namespace asio = boost::asio;

/// Lets a coroutine sleep until a callback has news. Like a condition variable, it remembers
/// nothing, so wait in a loop that tests the condition.
class Wakeup {
 public:
  explicit Wakeup(asio::io_context& context) : timer_(context) {}

  asio::awaitable<void> wait(xipc::Duration at_most = std::chrono::hours(1)) {
    boost::system::error_code woken;
    timer_.expires_after(at_most);
    co_await timer_.async_wait(asio::redirect_error(asio::use_awaitable, woken));
  }

  void notify() { timer_.cancel(); }

 private:
  asio::steady_timer timer_;
};

}  // namespace route_feed
