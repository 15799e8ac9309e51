#pragma once

// The metrics, in Prometheus's text format.

#include <optional>
#include <string>
#include <vector>

#include "tools/xrl/metrics/counter_reader.hh"

namespace xipc::tools {

/// One look at a router. No two targets have the same labels, nor two methods of one the same name.
struct Scrape {
  struct Target {
    /// As they go between the braces.
    std::string labels{};
    /// Nothing if it is down. The methods' names are label values already.
    std::optional<TargetCounters> counters{};
    std::size_t methods_left_out = 0;
  };

  /// Fails if the finder did not list the targets.
  Result<void> listing{};
  std::vector<Target> targets{};
  std::size_t targets_left_out = 0;
};

std::string exposition_of(const Scrape& scrape);

}  // namespace xipc::tools
