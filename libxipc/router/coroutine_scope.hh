#pragma once

// Lets code that does not include Asio own coroutines. asio_coroutines.hh starts them.

#include <memory>

#include "libxipc/base/callback_list.hh"
#include "libxipc/io/event_loop.hh"

namespace xipc::detail {

/// The life of whatever some coroutines work on. Once it is closed, none of them is resumed: each
/// is cancelled, and destroyed where it waits.
class CoroutineScope {
 public:
  explicit CoroutineScope(boost::asio::io_context& context) : context_(context) {}

  [[nodiscard]] boost::asio::io_context& context() const { return context_; }
  [[nodiscard]] bool is_open() const { return is_open_; }

  Subscription on_close(UniqueFunction<void()> cancel) { return cancels_.add(std::move(cancel)); }

  void close() {
    if (std::exchange(is_open_, false)) cancels_.notify({[](const std::exception_ptr&) {}});
  }

 private:
  boost::asio::io_context& context_;
  CallbackList<> cancels_;
  bool is_open_ = true;
};

using ScopePtr = std::shared_ptr<CoroutineScope>;

/// What is known of coroutines that return a `T`. asio_coroutines.hh has the real one.
template <typename T>
struct Coroutines {
  static_assert(!std::is_same_v<T, T>, "a coroutine needs #include <libxipc/asio.hh>");
};

}  // namespace xipc::detail
