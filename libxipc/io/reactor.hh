#pragma once

#include <memory>

#include "libxipc/base/duration.hh"
#include "libxipc/base/near_deadlines.hh"
#include "libxipc/base/unique_function.hh"
#include "libxipc/io/poller.hh"
#include "libxipc/io/thread_guard.hh"
#include "libxipc/io/write_gate.hh"

namespace xipc {

/// Waits for descriptors and for time, and runs the poller: in Asio, or in a form that another
/// event loop can wait on. DescriptorWatch and Timer state the contracts of what it makes.
class Reactor {
 public:
  class Watch {
   public:
    virtual ~Watch() = default;
    virtual void arm(bool for_writing) = 0;
    virtual void disarm() = 0;
  };

  class Alarm {
   public:
    virtual ~Alarm() = default;
    virtual void start(Duration delay, UniqueFunction<void()> callback) = 0;
  };

  virtual ~Reactor() = default;
  virtual std::unique_ptr<Watch> make_watch(int descriptor, UniqueFunction<void()> on_ready) = 0;
  virtual std::unique_ptr<Alarm> make_alarm() = 0;

  /// Hears that something was added to the poller.
  virtual void note_awake() {}

  /// Hears of each task that the library posts to the io_context, on the thread that posts it.
  virtual void note_post() {}

  [[nodiscard]] ThreadGuard enter() { return ThreadGuard(occupant_); }
  Poller& poller() { return poller_; }
  WriteGate& write_gate() { return write_gate_; }
  [[nodiscard]] const std::shared_ptr<NearDeadlines>& near_deadlines() const {
    return near_deadlines_;
  }

 private:
  ThreadGuard::Occupant occupant_;
  Poller poller_;
  WriteGate write_gate_;
  std::shared_ptr<NearDeadlines> near_deadlines_ = std::make_shared<NearDeadlines>();
};

}  // namespace xipc
