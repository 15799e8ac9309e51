#pragma once

#include <chrono>
#include <cstddef>

#include "libxipc/base/api.hh"
#include "libxipc/base/duration.hh"
#include "libxipc/wire/codec.hh"

namespace xipc {

/// What a peer may cost us. docs/configuration.md says what happens past each limit. A time of
/// zero turns that check off.
struct XIPC_API Limits {
  std::size_t max_frame_bytes = std::size_t{16} << 20;
  unsigned max_list_nesting = default_max_nesting;
  /// has_room() is false from so many unanswered calls to one target, or bytes of their arguments.
  std::size_t max_queued_calls = 16384;
  /// Also the bytes that may wait to be written on one connection.
  std::size_t max_queued_bytes = std::size_t{4} << 20;
  /// Connections that one router or finder has accepted.
  std::size_t max_connections = 16384;

  /// To connect, and for a caller to send its first byte.
  Duration handshake_timeout = std::chrono::seconds(10);
  /// From a frame's first byte to its last.
  Duration frame_timeout = std::chrono::seconds(60);
  /// A caller probes a target that has been quiet this long, and gives up after as long again.
  Duration keepalive_time = std::chrono::seconds(10);
  /// A target hangs up on a caller that has been quiet this long.
  Duration idle_timeout = std::chrono::seconds(180);

  /// Either end of a finder link probes the other after this long a silence.
  Duration finder_quiet_time = std::chrono::seconds(100);
  /// How long a router waits for the finder's answer.
  Duration finder_reply_timeout = std::chrono::seconds(30);
  /// How long the finder waits for a client's answer.
  Duration finder_client_timeout = std::chrono::seconds(120);
  /// Messages that the other end of a finder link has not read, or not answered.
  std::size_t max_finder_backlog_bytes = std::size_t{16} << 20;
  /// Instances and method registrations, for each client of the finder.
  std::size_t max_registrations = 65536;
  /// For each client of the finder.
  std::size_t max_watches = 16384;

  /// How far the calls to one target may go past the two `max_queued_` limits, before they fail.
  std::size_t max_waiting_calls = std::size_t{2} << 20;
  std::size_t max_waiting_bytes = std::size_t{512} << 20;
  /// Calls that a router's handlers have yet to answer, and the bytes of their arguments. A caller
  /// may take half of what the others have left.
  std::size_t max_held_calls = std::size_t{1} << 20;
  std::size_t max_held_bytes = std::size_t{256} << 20;
  /// Unread replies and unfinished requests, of all the callers of one router or finder.
  std::size_t max_buffered_bytes = std::size_t{128} << 20;

  /// A handler that holds the event loop this long is logged.
  Duration slow_handler_time = std::chrono::milliseconds(500);
  /// For each monitor: the records that it has yet to read, and again the arguments kept for it.
  std::size_t max_monitor_bytes = std::size_t{1} << 20;

  /// While this gives true, no time above ends a connection to a process on this host. The kernel
  /// closes that of one that dies, so silence can only mean that it is slow or stopped.
  bool (*waits_for_local_peers)() = nullptr;

  /// The defaults, changed by the variables that are set. Throws SetupError for a bad value.
  static Limits from_environment();

  /// How often sessions must be told that time has passed, for these times to be kept.
  [[nodiscard]] Duration tick_period() const;
};

}  // namespace xipc
