#include "libxipc/engine/limits.hh"

#include <algorithm>
#include <limits>

#include "libxipc/base/environment.hh"

namespace xipc {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr std::uint64_t largest = std::numeric_limits<std::int32_t>::max();

template <typename T>
void read_count(const char* name, T& limit, std::uint64_t least = 1, std::uint64_t most = largest) {
  limit = static_cast<T>(environment_number(name, least, most).value_or(limit));
}

template <typename Unit>
void read_time(const char* name, Duration& limit) {
  if (const auto count = environment_number(name, 0, largest)) limit = Unit(*count);
}

}  // namespace

Limits Limits::from_environment() {
  Limits limits;
  read_count("XIPC_MAX_FRAME_BYTES", limits.max_frame_bytes, 1024);
  // Lists are checked by recursion, so their depth must stay far below what the stack holds.
  read_count("XIPC_MAX_LIST_NESTING", limits.max_list_nesting, 1, 1000);
  read_count("XIPC_MAX_QUEUED_CALLS", limits.max_queued_calls);
  read_count("XIPC_MAX_QUEUED_BYTES", limits.max_queued_bytes);
  read_count("XIPC_MAX_WAITING_CALLS", limits.max_waiting_calls);
  read_count("XIPC_MAX_WAITING_BYTES", limits.max_waiting_bytes);
  read_count("XIPC_MAX_HELD_CALLS", limits.max_held_calls);
  read_count("XIPC_MAX_HELD_BYTES", limits.max_held_bytes);
  read_count("XIPC_MAX_BUFFERED_BYTES", limits.max_buffered_bytes);
  read_count("XIPC_MAX_CONNECTIONS", limits.max_connections);
  read_count("XIPC_MAX_FINDER_BACKLOG_BYTES", limits.max_finder_backlog_bytes);
  read_count("XIPC_MAX_REGISTRATIONS", limits.max_registrations);
  read_count("XIPC_MAX_WATCHES", limits.max_watches);
  read_count("XIPC_MAX_MONITOR_BYTES", limits.max_monitor_bytes);
  read_time<milliseconds>("XIPC_SLOW_HANDLER_MS", limits.slow_handler_time);
  read_time<milliseconds>("XIPC_HANDSHAKE_TIMEOUT_MS", limits.handshake_timeout);
  read_time<milliseconds>("XIPC_FRAME_TIMEOUT_MS", limits.frame_timeout);
  read_time<seconds>("XORP_SENDER_KEEPALIVE_TIME", limits.keepalive_time);
  read_time<seconds>("XORP_LISTENER_KEEPALIVE_TIMEOUT", limits.idle_timeout);
  read_time<milliseconds>("XIPC_FINDER_QUIET_TIME_MS", limits.finder_quiet_time);
  read_time<milliseconds>("XIPC_FINDER_REPLY_TIMEOUT_MS", limits.finder_reply_timeout);
  read_time<milliseconds>("XIPC_FINDER_CLIENT_TIMEOUT_MS", limits.finder_client_timeout);
  return limits;
}

Duration Limits::tick_period() const {
  Duration period = seconds(1);
  for (const Duration limit : {handshake_timeout, frame_timeout, keepalive_time, idle_timeout,
                               finder_quiet_time, finder_reply_timeout, finder_client_timeout}) {
    if (limit != Duration::zero()) period = std::min(period, limit / 4);
  }
  return std::max<Duration>(period, milliseconds(10));
}

}  // namespace xipc
