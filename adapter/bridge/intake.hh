#pragma once

// Decides when a daemon's handlers may run.
//
// A daemon starts in steps, and runs its loop between them until a router is ready. It counts on no
// call coming in those rounds, which holds for XORP's transport only because that is slow. So calls
// wait here until the start-up code has had its turn.

#include <deque>
#include <memory>
#include <vector>

#include "libxipc/xipc.hh"

namespace xipc::adapter {

class Intake {
 public:
  explicit Intake(GuestLoop& loop) : loop_(loop) {}

  /// No guarded handler runs from now until the round after that in which the last pause ends.
  Subscription pause();

  /// The result must not be called once the intake is gone. If it is destroyed, the calls that wait
  /// for it fail.
  Handler guard(Handler handler);

  void begin_round() { is_paused_ = pauses_ != 0; }

  [[nodiscard]] bool can_release() const { return pauses_ == 0 && !held_.empty(); }

  /// Serves the call that has waited longest. Requires can_release().
  void release_one();

  /// The calls served since this was last asked.
  std::size_t take_served_count() { return std::exchange(served_, 0); }

 private:
  struct HeldCall {
    std::weak_ptr<Handler> handler;
    std::uint32_t count;
    std::vector<std::uint8_t> atoms;
    unsigned max_nesting;
    RawResponder responder;
  };

  void serve(Handler& handler, const PackedArgs& args, RawResponder&& responder);

  GuestLoop& loop_;
  std::deque<HeldCall> held_;
  std::size_t pauses_ = 0;
  std::size_t served_ = 0;
  bool is_paused_ = false;
};

}  // namespace xipc::adapter
