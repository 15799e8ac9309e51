#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "tools/xrl/metrics/counter_reader.hh"

namespace xipc::tools {

/// A tally and how fast it grows, per second.
struct Flow {
  TargetInfo target{};
  Tally tally{};
  double calls = 0;
  double errors = 0;
  double bytes_in = 0;
  double bytes_out = 0;
  /// Of the calls since the reading before.
  Histogram latency{};
};

/// What a router did between two readings, with the busiest first.
struct Activity {
  std::vector<Flow> methods{};
  std::vector<Flow> connections{};
  std::size_t targets_read = 0;
  std::size_t targets_without_counters = 0;
  std::size_t targets_left_out = 0;
  /// The classes of those that did not answer.
  std::vector<std::string> silent_targets{};
};

/// Reads the counters of the chosen targets again and again, and turns them into rates.
class ActivityMeter {
 public:
  /// Each takes a connection.
  static constexpr std::size_t most_targets = 128;

  explicit ActivityMeter(Explorer& explorer) : explorer_(explorer) {}

  /// A target's rates are zero at its first reading. Throws Failure if the finder fails.
  Activity read();

 private:
  struct Reading {
    Clock::time_point time;
    TargetCounters counters;
  };

  Explorer& explorer_;
  std::map<std::string, Reading> last_readings_;
  std::set<std::string> without_counters_;
  CounterReader reader_{CounterReader::Extras::connections};
};

}  // namespace xipc::tools
