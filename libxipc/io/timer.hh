#pragma once

#include <memory>

#include "libxipc/engine/limits.hh"
#include "libxipc/io/event_loop.hh"

namespace xipc {

/// A one-shot timer on the monotonic clock. Unlike Asio's, it never fires after cancel(), another
/// start() or its destruction, even if it had already expired.
class Timer {
 public:
  explicit Timer(EventLoop loop) : loop_(loop) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void start(Duration delay, UniqueFunction<void()> callback);

  /// Also lets go of the io_context, which the timer may then outlive.
  void cancel();

 private:
  struct State;

  EventLoop loop_;
  std::shared_ptr<State> state_;
};

}  // namespace xipc
