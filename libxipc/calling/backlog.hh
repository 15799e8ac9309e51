#pragma once

// The calls to one target name that cannot leave yet. It does no I/O: it is told of calls and of
// their ends, sees how their routes stand, and says what to do next.
//
// Calls leave only from the front. That keeps them in order while some are still being resolved,
// without holding up any other name. A call that nobody waits for any more leaves from anywhere.
//
// There may be millions, so all their arguments lie in one buffer.

#include <deque>

#include "libxipc/base/buffer.hh"
#include "libxipc/calling/routes.hh"
#include "libxipc/operations/operation.hh"

namespace xipc {

class Backlog {
 public:
  using Ticket = std::uint64_t;

  struct Call {
    RoutePtr route{};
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
      wait_to_write,
      /// With these two, the call has left the backlog. It fails with its route's failure.
      send,
      fail,
    };

    Type type = Type::wait;
    Call call{};
    /// Valid until the backlog is next used.
    ArgsWriter args{};
  };

  using CanWrite = UniqueFunction<bool(const Route&)>;

  /// `can_write` is asked only of a route that is ready.
  Backlog(Routes& routes, CanWrite can_write) : routes_(routes), can_write_(std::move(can_write)) {}

  [[nodiscard]] bool empty() const { return load_.calls == 0; }
  [[nodiscard]] const Load& load() const { return load_; }

  Ticket add(Call call, const ArgsWriter& args);

  /// Frees the call, if it still waits.
  void abandon(Ticket ticket);

  Action next();

  /// Empties it, for the caller to fail the calls. They are in order.
  std::deque<Call> take_all();

  /// Gives the memory back if it is empty. Returns the most calls that it then has had.
  std::size_t trim();

 private:
  struct Entry {
    /// It has no route once it is abandoned.
    Call call;
    Ticket ticket;
    std::uint32_t atom_count;
    std::size_t size;
  };

  Action take_first(Action::Type type);
  void drop_abandoned();

  Routes& routes_;
  CanWrite can_write_;
  std::deque<Entry> entries_;
  /// Those of every entry, in order.
  Buffer atoms_;
  Load load_;
  std::size_t most_calls_ = 0;
  Ticket last_ticket_ = 0;
};

}  // namespace xipc
