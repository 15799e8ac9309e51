#pragma once

#include <chrono>

namespace xipc {

using Duration = std::chrono::nanoseconds;

/// Whether `elapsed` has reached a limit. One of zero is turned off.
constexpr bool has_expired(Duration elapsed, Duration limit) {
  return limit != Duration::zero() && elapsed >= limit;
}

/// How much longer until has_expired().
constexpr Duration time_left(Duration elapsed, Duration limit) {
  return limit == Duration::zero() ? Duration::max() : limit - elapsed;
}

}  // namespace xipc
