#pragma once

#include "libxipc/base/callback_list.hh"
#include "libxipc/engine/caller_session.hh"
#include "libxipc/engine/window.hh"

namespace xipc {

/// Those who wait for room at one target, and the Window that says when they get it. It has no
/// timer of its own.
class Room {
 public:
  /// The queue that the room is in.
  class Queue {
   public:
    [[nodiscard]] virtual Load load() const = 0;
    /// Null unless every call is on an open connection.
    [[nodiscard]] virtual CallerSession* drained_session() const = 0;
    /// Asks for a call of check(), after Window::check_period.
    virtual void check_later() = 0;
    /// Asks for a call of offer(), in a later turn.
    virtual void offer_soon() = 0;
    [[nodiscard]] virtual TurnBudget new_turn() const = 0;
    /// The result keeps the queue and its room alive.
    virtual std::shared_ptr<void> pin() = 0;

   protected:
    ~Queue() = default;
  };

  Room(SessionContext& context, Queue& queue, std::string name)
      : context_(context), queue_(queue), name_(std::move(name)), window_(context.limits) {}

  /// As Client::has_room().
  bool ask();

  /// Takes a call of that size. False at the hard bound.
  bool admit(std::size_t bytes) { return window_.admit(queue_.load(), bytes); }

  /// `callback` runs while ask() is true, and until the subscription ends.
  Subscription wait(UniqueFunction<void(const Result<void>&)> callback);
  [[nodiscard]] bool has_waiters() const { return !waiters_.empty(); }

  /// Lets waiters in, oldest first, while there is room and the turn lasts.
  void offer();

  void check();

  /// Fails the waiters.
  void close(const Error& reason);

 private:
  void let_waiters_in();
  void keep_checking();
  void lend(bool is_target_crowded);

  SessionContext& context_;
  Queue& queue_;
  std::string name_;
  Window window_;
  CallbackList<Result<void>> waiters_;
  Subscription question_;
  /// The loan that is being handed out, which may take several turns.
  Load share_;
  std::size_t shares_left_ = 0;
  bool is_lending_ = false;
  bool is_check_due_ = false;
  bool is_closed_ = false;
};

}  // namespace xipc
