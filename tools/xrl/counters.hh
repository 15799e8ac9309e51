#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/common/json.hh"
#include "tools/xrl/explorer.hh"

namespace xipc::tools {

/// The counters of a method or of a connection.
struct Tally {
  /// The method, or the peer.
  std::string name{};
  std::uint64_t calls = 0;
  std::uint64_t errors = 0;
  std::uint64_t queued = 0;
  std::uint64_t bytes_in = 0;
  std::uint64_t bytes_out = 0;

  struct Connection {
    std::uint64_t id = 0;
    std::string family{};
    bool is_outgoing = false;
    std::uint64_t queued_bytes = 0;
  };
  std::optional<Connection> connection{};
};

struct TargetCounters {
  std::vector<Tally> methods{};
  std::vector<Tally> connections{};
};

/// Asks all the targets at once. One of XORP's, which keep no counters, fails with 201 or 202.
std::vector<Result<TargetCounters>> read_counters(Explorer& explorer,
                                                  const std::vector<std::string>& targets);

bool means_no_counters(const Error& error);

json::object to_json(const Tally& tally);

}  // namespace xipc::tools
