#pragma once

// Most calls are only a Completion, whose deadline their connection keeps. One that can be
// cancelled, one with a deadline that cannot leave at once, and any wait, is an Operation: the
// place where a reply, a timeout and a cancellation race, and the first of them wins.

#include <memory>
#include <optional>

#include "libxipc/base/api.hh"
#include "libxipc/io/timer.hh"
#include "libxipc/wire/completion.hh"

namespace xipc {

struct ErrorCounts;

struct CallOptions {
  /// After this long the call ends with 211, though the target may still run it. Zero is no limit.
  Duration timeout{};
};

/// Owned by whatever would complete it. If they all let go, its completion is dropped unrun.
class XIPC_API Operation : public std::enable_shared_from_this<Operation> {
 public:
  explicit Operation(Completion done) : done_(std::move(done)) {}

  [[nodiscard]] bool is_finished() const { return !done_; }
  void complete(const Outcome& outcome);
  void fail(const Error& error) { complete({.error = &error}); }
  void end_with(const Result<void>& result) { complete({result ? nullptr : &result.error()}); }
  void set_deadline(EventLoop loop, Duration timeout);
  void cancel_deadline() { deadline_.reset(); }

  /// Runs `first` before the completion, however the operation ends.
  void precede_with(Completion first) {
    if (!is_finished()) done_ = in_turn(std::move(first), std::move(done_));
  }

  void count_failure_in(std::shared_ptr<ErrorCounts> counts) { error_counts_ = std::move(counts); }

  /// Keeps the operation's place in some queue, and gives that up as soon as the operation ends.
  /// It takes over from any earlier place, which must have been left already.
  void hold(Subscription place) {
    place_.detach();
    place_ = std::move(place);
  }

 private:
  Completion done_;
  std::optional<Timer> deadline_;
  Subscription place_;
  std::shared_ptr<ErrorCounts> error_counts_;
};

using OperationPtr = std::shared_ptr<Operation>;

inline Completion completing(OperationPtr operation) {
  return
      [operation = std::move(operation)](const Outcome& outcome) { operation->complete(outcome); };
}

}  // namespace xipc
