#pragma once

// The few things that the library asks of Asio, behind declarations that do not include it.

#include <exception>
#include <memory>

#include "libxipc/base/api.hh"
#include "libxipc/base/subscription.hh"
#include "libxipc/io/asio_check.hh"

namespace boost::asio {
class io_context;
}  // namespace boost::asio

namespace xipc {

class Pollable;
class Reactor;

/// A handle to the library's state in one io_context, which one thread at a time may run.
class XIPC_API EventLoop {
 public:
  explicit EventLoop(boost::asio::io_context& context);

  /// Makes the library wait in `reactor` in place of Asio. Requires that it has not used `context`.
  EventLoop(boost::asio::io_context& context, std::unique_ptr<Reactor> reactor);

  [[nodiscard]] boost::asio::io_context& context() const { return *context_; }
  [[nodiscard]] Reactor& reactor() const;

  /// Any thread may call these two.
  void post(UniqueFunction<void()> task) const;
  [[nodiscard]] bool is_running_in_this_thread() const;

  /// Throws `exception` out of io_context::run(), from a handler of its own.
  void rethrow_later(std::exception_ptr exception) const;

  /// Gives `pollable` turns, starting soon, until it sleeps.
  void wake(std::shared_ptr<Pollable> pollable) const;

  /// `task` runs if the io_context is destroyed first, while its services still work.
  Subscription at_shutdown(UniqueFunction<void()> task) const;

 private:
  class Service;

  boost::asio::io_context* context_;
  Service* service_;
};

/// A task for the event loop that runs `owner->*member` if its owner still exists by then.
template <typename Owner, typename Member>
auto weak_call(Owner& owner, Member member) {
  return [weak = owner.weak_from_this(), member](auto&&... arguments) {
    if (const auto alive = weak.lock()) {
      ((*alive).*member)(std::forward<decltype(arguments)>(arguments)...);
    }
  };
}

}  // namespace xipc
