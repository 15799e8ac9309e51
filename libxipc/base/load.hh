#pragma once

#include <algorithm>
#include <cstddef>

namespace xipc {

/// A number of calls, and the bytes of their arguments. Every bound on calls has both parts.
struct Load {
  std::size_t calls = 0;
  std::size_t bytes = 0;

  /// In both parts.
  [[nodiscard]] bool is_below(const Load& bound) const {
    return calls < bound.calls && bytes < bound.bytes;
  }

  [[nodiscard]] Load at_least_one() const {
    return {std::max<std::size_t>(calls, 1), std::max<std::size_t>(bytes, 1)};
  }

  friend Load operator+(const Load& a, const Load& b) {
    return {a.calls + b.calls, a.bytes + b.bytes};
  }
  /// Neither part goes below zero.
  friend Load operator-(const Load& a, const Load& b) {
    return {a.calls - std::min(a.calls, b.calls), a.bytes - std::min(a.bytes, b.bytes)};
  }
  friend Load operator/(const Load& load, std::size_t parts) {
    return {load.calls / parts, load.bytes / parts};
  }
  friend bool operator==(const Load&, const Load&) = default;
};

}  // namespace xipc
