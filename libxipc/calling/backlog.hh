#pragma once

// The calls to one target name that cannot leave yet. It does no I/O: it is told of calls and of
// their ends, sees how their routes stand, and says what to do next.
//
// Calls leave only from the front. That keeps them in order while some are still being resolved,
// without holding up any other name. A call that nobody waits for any more leaves from anywhere.

#include <map>

#include "libxipc/calling/routes.hh"
#include "libxipc/operations/operation.hh"

namespace xipc {

class Backlog {
 public:
  using Ticket = std::uint64_t;

  struct Call {
    RoutePtr route{};
    Args args{};
    Completion done{};
    /// Set if the call can end while it waits.
    OperationPtr operation{};
  };

  struct Action {
    enum class Type : std::uint8_t {
      /// Until a call is added or abandoned, or a route changes.
      wait,
      /// These two are about `call.route` alone.
      resolve,
      wait_for_room,
      /// With these two, the call has left the backlog. It fails with its route's failure.
      send,
      fail,
    };

    Type type = Type::wait;
    Call call{};
  };

  using HasRoom = UniqueFunction<bool(const Route&)>;

  /// `has_room` is asked only of a route that is ready.
  Backlog(Routes& routes, HasRoom has_room) : routes_(routes), has_room_(std::move(has_room)) {}

  [[nodiscard]] bool empty() const { return calls_.empty(); }
  [[nodiscard]] std::size_t size() const { return calls_.size(); }
  /// Of the arguments.
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

  Ticket add(Call call);

  /// Frees the call, if it still waits.
  void abandon(Ticket ticket);

  Action next();

  /// Empties it, for the caller to fail the calls. They are in order.
  std::vector<Call> take_all();

 private:
  Call take(std::map<Ticket, Call>::iterator place);

  Routes& routes_;
  HasRoom has_room_;
  std::map<Ticket, Call> calls_;
  std::size_t bytes_ = 0;
  Ticket last_ticket_ = 0;
};

}  // namespace xipc
