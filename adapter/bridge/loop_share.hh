#pragma once

// How libxipc shares one thread with a loop that handles a single event in each round. Daemons
// count on that, so a round is either the library's or the host's.
//
// A write for each of the daemon's events would cost more than XORP's own transport does. So while
// the daemon has events of its own, writes leave once a millisecond and nothing polls. They leave
// at once when it has none, or has served a call.

#include <exception>
#include <list>
#include <optional>

#include "adapter/bridge/intake.hh"
#include "adapter/bridge/reply_poll.hh"

namespace xipc::adapter {

class LoopShare {
 public:
  /// No value is no limit.
  using Timeout = std::optional<Duration>;

  /// What the host's wait has found.
  struct Round {
    /// The guest loop's descriptor.
    bool is_readable = false;
    bool host_has_event = false;
    /// A task or a timer, which the host runs between rounds whoever has them.
    bool host_has_task = false;
  };

  /// A call can bring the host events that the kernel drops unless they are read soon: for each
  /// route that the FEA adds, it is sent a notification on each of two sockets. So once this many
  /// calls have been served since the host last had no event, it gets every round until it has none
  /// again, or until it has had the most.
  static constexpr std::size_t calls_before_host_catches_up = 64;
  static constexpr std::size_t most_host_rounds = 1024;

  /// xorpsh acts on a reply only after the round, and crashes if the manager's next call comes
  /// first.
  LoopShare() { guest_.serve_one_connection_per_step(); }

  [[nodiscard]] GuestLoop& guest() { return guest_; }
  [[nodiscard]] Intake& intake() { return intake_; }
  [[nodiscard]] bool is_stepping() const { return is_stepping_; }

  /// As of the last round.
  [[nodiscard]] bool host_has_task() const { return host_has_task_; }

  void skip_next_wait() { skips_wait_ = true; }

  /// Call it before each wait. Says how long the host may wait for its descriptors and ours, if it
  /// would wait for `own`.
  [[nodiscard]] Timeout timeout(Timeout own);

  /// Call it after each such wait. True if the library has used the round, and may have called the
  /// daemon. Otherwise the round is the host's.
  bool take_turn(const Round& round);

  /// The daemon has made a call.
  void note_call() { has_called_ = true; }

  /// Runs `action` after each of the library's rounds. It must not call the daemon.
  Subscription after_each_turn(UniqueFunction<void()> action);

  /// Makes `exception` leave take_turn(), once the step in progress has ended.
  void throw_after_step(std::exception_ptr exception);

 private:
  bool polls_for_reply();
  bool yields_to_host();
  void work();

  GuestLoop guest_;
  Intake intake_{guest_};
  std::list<UniqueFunction<void()>> after_turn_;
  std::exception_ptr exception_;
  std::size_t calls_ahead_of_host_ = 0;
  std::size_t rounds_yielded_ = 0;
  ReplyPoll reply_poll_;
  bool has_called_ = false;
  bool host_has_task_ = false;
  bool skips_wait_ = false;
  bool had_last_round_ = false;
  bool is_stepping_ = false;
};

}  // namespace xipc::adapter
