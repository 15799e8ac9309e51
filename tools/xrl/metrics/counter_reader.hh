#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "interfaces/messages/xipc_inspect_xif.hh"
#include "tools/xrl/explorer.hh"
#include "tools/xrl/metrics/counters.hh"

namespace xipc::tools {

/// Its lists are of one length.
using Totals = xif::xipc_inspect_v0_1::GetTotalsReply;

struct TargetCounters {
  /// False for XORP's daemons.
  bool has_counters = true;
  std::vector<Tally> methods{};
  std::vector<Tally> connections{};
  std::optional<Totals> totals{};
  bool is_ready = false;
};

/// Reads the counters of many targets at once, so that none waits for another.
class CounterReader {
 public:
  /// What is read beside the methods.
  enum class Extras : std::uint8_t { connections, status_and_totals };

  // A target that sends more fails.
  static constexpr std::size_t most_bytes = std::size_t{16} << 20;
  static constexpr std::size_t most_bounds = 40;

  explicit CounterReader(Extras extras) : extras_(extras) {}

  /// In the order of `targets`. The explorer's wait is the time for all of a target's replies.
  std::vector<Result<TargetCounters>> read(Explorer& explorer,
                                           const std::vector<std::string>& targets);

 private:
  Extras extras_;
  /// From the last reading. To ask again for a missing method would count as the finder's error.
  std::set<std::string> without_counters_;
};

}  // namespace xipc::tools
