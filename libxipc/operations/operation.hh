#pragma once

// A call that leaves at once and cannot be cancelled is only a Completion, whose deadline its
// connection keeps. Any other call with a deadline or a token, and any wait, is an Operation: the
// place where a reply, a timeout and a cancellation race, and the first of them wins.

#include <memory>
#include <optional>

#include "libxipc/base/api.hh"
#include "libxipc/io/timer.hh"
#include "libxipc/wire/completion.hh"

namespace xipc {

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
};

using OperationPtr = std::shared_ptr<Operation>;

inline Completion completing(OperationPtr operation) {
  return
      [operation = std::move(operation)](const Outcome& outcome) { operation->complete(outcome); };
}

}  // namespace xipc
