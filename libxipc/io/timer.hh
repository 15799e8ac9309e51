#pragma once

#include <memory>

#include "libxipc/base/duration.hh"
#include "libxipc/io/event_loop.hh"
#include "libxipc/io/reactor.hh"

namespace xipc {

/// A one-shot timer on the monotonic clock. Unlike Asio's, it never fires after cancel(), another
/// start() or its destruction, even if it had already expired.
class Timer {
 public:
  explicit Timer(EventLoop loop) : loop_(loop) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void start(Duration delay, UniqueFunction<void()> callback) {
    if (!alarm_) alarm_ = loop_.reactor().make_alarm();
    alarm_->start(delay, std::move(callback));
  }

  /// Also lets go of the io_context, which the timer may then outlive.
  void cancel() { alarm_.reset(); }

 private:
  EventLoop loop_;
  std::unique_ptr<Reactor::Alarm> alarm_;
};

}  // namespace xipc
