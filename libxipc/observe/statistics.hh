#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <string>

#include "libxipc/base/duration.hh"
#include "libxipc/base/error.hh"
#include "libxipc/base/turn_budget.hh"

namespace xipc {

/// Running totals, for a method or a connection.
struct Counters {
  std::uint64_t calls = 0;
  std::uint64_t answered = 0;
  std::uint64_t errors = 0;
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;

  [[nodiscard]] std::uint64_t queued() const { return calls - answered; }
};

/// How long calls took, in buckets that double from a microsecond to 17 seconds.
struct Latencies {
  /// One more bucket follows the last bound.
  static constexpr std::size_t bound_count = 25;
  static constexpr std::uint64_t first_bound = 1024;

  /// In nanoseconds. A bucket includes its bound.
  static constexpr std::uint64_t bound(std::size_t bucket) { return first_bound << bucket; }

  void add(Duration took, std::uint64_t calls) {
    const auto nanoseconds = static_cast<std::uint64_t>(std::max(took, Duration(1)).count());
    const std::size_t bucket = std::bit_width((nanoseconds - 1) / first_bound);
    counts.at(std::min(bucket, bound_count)) += calls;
    sum += nanoseconds * calls;
  }

  std::array<std::uint64_t, bound_count + 1> counts{};
  std::uint64_t sum = 0;
};

/// In a dense stream, one call of a method in so many is timed.
inline constexpr unsigned latency_stride = 509;

/// What is known of one method's calls.
struct MethodStatistics {
  Counters counters{};
  TurnBudget::Weight weight{};
  /// So many more of its calls in this turn are of no interest to the stopwatch or an observer.
  unsigned untimed_calls = 0;
  /// Where the stopwatch keeps that count between its stretches.
  unsigned calls_until_timed = latency_stride - 1;
  std::chrono::steady_clock::time_point last_timed{};
  std::string name{};
  Latencies latencies{};
};

/// Failures by code. A peer may send any code, so those that we do not know count as 0.
struct ErrorCounts {
  using enum ErrorCode;
  static constexpr std::array codes{bad_args,       command_failed,   no_finder,  resolve_failed,
                                    no_such_method, transport_failed, timed_out,  no_room,
                                    internal_error, aborted,          ErrorCode{}};

  static std::size_t place_of(ErrorCode code) {
    return static_cast<std::size_t>(std::find(codes.begin(), codes.end() - 1, code) -
                                    codes.begin());
  }
  void add(ErrorCode code) { ++counts.at(place_of(code)); }

  std::array<std::uint64_t, codes.size()> counts{};
};

/// What a router or a finder has done, beyond the counters of its methods and open connections.
struct Totals {
  ErrorCounts errors_served{};
  ErrorCounts errors_made{};
  /// On finder links, and on connections that have closed.
  std::uint64_t other_calls_made = 0;
};

}  // namespace xipc
