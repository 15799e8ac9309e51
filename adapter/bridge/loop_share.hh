#pragma once

// How libxipc shares one thread with a loop that handles a single event in each round.
//
// A write for each of the daemon's events would cost more than XORP's own transport does. So while
// the daemon has events of its own, writes leave once a millisecond and nothing polls. As soon as
// it has none they leave at once, so a daemon that only answers calls runs at the library's full
// speed.

#include <exception>
#include <optional>

#include "libxipc/xipc.hh"

namespace xipc::adapter {

class LoopShare {
 public:
  /// No value is no limit.
  using Timeout = std::optional<Duration>;

  /// XORP serves one connection in each round, and its programs rely on that: xorpsh acts on a
  /// reply only after the round, and crashes if the manager's next call comes first.
  LoopShare() { guest_.serve_one_connection_per_step(); }

  [[nodiscard]] GuestLoop& guest() { return guest_; }
  [[nodiscard]] bool is_stepping() const { return is_stepping_; }

  /// How long the host may wait for its descriptors and ours, if it would wait for `own`.
  [[nodiscard]] Timeout timeout(Timeout own) const;

  /// Call it after each such wait. Says whether the library ran, and may have called the daemon.
  bool take_turn(bool is_readable, bool host_is_busy);

  /// Makes `exception` leave take_turn(), once the step in progress has ended.
  void throw_after_step(std::exception_ptr exception);

 private:
  GuestLoop guest_;
  std::exception_ptr exception_;
  bool is_stepping_ = false;
};

}  // namespace xipc::adapter
