#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "libxipc/base/api.hh"
#include "libxipc/engine/limits.hh"
#include "libxipc/io/event_loop.hh"

namespace xipc {

/// Runs routers inside an event loop that is not Asio's. The host loop waits until descriptor() is
/// readable or next_deadline() has come, and then calls step().
///
/// Only the library's own work ends that wait. A handler that the program posts to context() runs
/// in the next step, but does not bring one about; Asio's sockets and timers belong elsewhere.
class XIPC_API GuestLoop {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Throws SetupError if the process is out of descriptors.
  GuestLoop();
  GuestLoop(const GuestLoop&) = delete;
  GuestLoop& operator=(const GuestLoop&) = delete;
  ~GuestLoop();

  /// To make routers and finders with. Never run it yourself.
  [[nodiscard]] boost::asio::io_context& context() const;

  /// Wait for it to be readable, and never read it. It is the same for the life of the loop.
  [[nodiscard]] int descriptor() const;

  /// It may have passed already. Any use of a router can bring it nearer, so ask before each wait.
  [[nodiscard]] std::optional<Time> next_deadline() const;

  /// Runs what is ready, and never waits. However much is ready, it returns within about a
  /// millisecond and the time of the last handler. An exception from a callback leaves through it,
  /// and nothing is lost by that. Throws std::logic_error inside a callback.
  void step();

  /// From now on, a step handles what one connection has brought, and reads no more. It is for a
  /// host whose callbacks count on its loop going round before a peer is heard again.
  void serve_one_connection_per_step();

  /// From now on, calls and replies leave together, at most once in `interval`, and nothing polls.
  /// A host that is busy with other events thus pays for one write in place of one for each event.
  void hold_writes(Duration interval);

  /// For a handler whose caller should not be kept waiting: what is held leaves at the end of this
  /// step.
  void let_writes_out();

  /// Ends the holding. What was held leaves in the next step. Call it before the host goes to
  /// sleep.
  void release_writes();

  /// Whether something waits for the interval to end.
  [[nodiscard]] bool has_held_writes() const;

 private:
  class Core;

  std::unique_ptr<boost::asio::io_context> context_;
  /// The context owns it.
  Core* core_;
};

}  // namespace xipc
