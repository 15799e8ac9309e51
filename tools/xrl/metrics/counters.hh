#pragma once

// What a target counts.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "libxipc/engine/limits.hh"
#include "tools/common/json.hh"

namespace xipc::tools {

/// How long a method's calls took, in nanoseconds. It is empty if the target does not time them.
struct Histogram {
  /// Each bucket's upper end, rising.
  std::vector<std::uint64_t> bounds{};
  /// For each bucket, and for one more that has no end.
  std::vector<std::uint64_t> counts{};
  std::uint64_t sum = 0;

  /// An estimate, which takes a bucket's calls to be spread evenly. Nothing if there are no calls.
  [[nodiscard]] std::optional<Duration> percentile(unsigned percent) const;

  /// The calls that have been added. If `earlier` is no earlier state of this, all of them.
  [[nodiscard]] Histogram since(const Histogram& earlier) const;
};

/// The counters of a method or of a connection.
struct Tally {
  /// The method, or the peer.
  std::string name{};
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;
  std::uint64_t queued = 0;
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;
  Histogram latency{};

  struct Connection {
    std::uint64_t id = 0;
    std::string family{};
    bool is_outgoing = false;
    std::uint64_t queued_bytes = 0;
  };
  std::optional<Connection> connection{};
};

/// False of a method that was never called, and of those that this program calls to look.
bool shows_work(const Tally& method);

/// "-" if there are no calls.
std::string percentile_text(const Histogram& latency, unsigned percent);

/// p50_us and p99_us, which are null if there are no calls.
json::object to_json(const Histogram& latency);

json::object to_json(const Tally& tally);

}  // namespace xipc::tools
