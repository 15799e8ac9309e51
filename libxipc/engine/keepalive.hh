#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "libxipc/engine/limits.hh"

namespace xipc {

/// When a caller probes a target that has gone quiet, and when it gives up. It does no I/O.
class Keepalive {
 public:
  struct Verdict {
    bool must_probe = false;
    /// A call has waited so long that the connection is lost, if the network is losing packets.
    bool is_lost_if_cut_off = false;
    /// A target that may only be busy gets twice as long.
    bool is_lost = false;
  };

  /// `quiet_time` is how long the target has not been heard of, `elapsed` included.
  Verdict tick(const Limits& limits, Duration elapsed, Duration quiet_time, bool has_calls) {
    const Duration period = limits.keepalive_time;
    if (quiet_time == elapsed) has_probed_ = false;
    waiting_time_ = has_calls ? std::min(waiting_time_ + elapsed, quiet_time) : Duration{};
    // After a long tick it probes early, so that all of a quiet router's probes share one wake-up.
    const Duration silence =
        elapsed > limits.tick_period() ? 2 * quiet_time : std::max(quiet_time, 2 * waiting_time_);
    return {.must_probe = has_expired(silence, period) && !std::exchange(has_probed_, true),
            .is_lost_if_cut_off = has_expired(waiting_time_, period),
            .is_lost = has_expired(quiet_time, 2 * period)};
  }

  /// How long the next tick can wait, while no call is pending.
  [[nodiscard]] Duration time_to_next_check(const Limits& limits, Duration quiet_time) const {
    const Duration period = limits.keepalive_time;
    if (!has_probed_) return time_left(quiet_time, period);
    // The tick that gives up must be a short one, or a stopped process would blame its peer.
    return std::min(period, time_left(quiet_time, 2 * period) - limits.tick_period());
  }

 private:
  /// The part of the silence in which calls have been pending.
  Duration waiting_time_{};
  bool has_probed_ = false;
};

/// How long a target has neither heard of its caller nor written to it. A caller that is getting
/// replies has no reason to send keepalives.
class IdleTime {
 public:
  /// True if anything was written since the last tick.
  bool tick(Duration elapsed, Duration quiet_time, std::uint64_t bytes_out) {
    const bool wrote = std::exchange(bytes_out_, bytes_out) != bytes_out;
    time_ = wrote ? Duration{} : std::min(time_ + elapsed, quiet_time - elapsed);
    return wrote;
  }

  [[nodiscard]] Duration get() const { return time_; }

 private:
  std::uint64_t bytes_out_ = 0;
  Duration time_{};
};

}  // namespace xipc
