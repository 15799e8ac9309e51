#pragma once

#include <utility>
#include <vector>

#include "libxipc/tests/programs/soak.hh"

namespace xipc::soak {

/// Reports each call that reaches a target damaged, twice, or out of order on its connection. Its
/// tables have a fixed size, so that any growth in the process's memory is the library's.
class Arrivals {
 public:
  /// Returns how many calls came before this one.
  template <typename Call>
  std::uint64_t check(const Call& call, std::uint64_t connection_id) {
    if (call.checksum != checksum(call.stream, call.number, call.payload)) {
      report_violation("damaged", call.stream, call.number, "has the wrong checksum");
    }
    check_is_new(call.stream, call.number);
    check_order(call.stream, call.number, connection_id);
    return count_++;
  }

 private:
  struct Connection {
    std::uint64_t id = 0;
    std::uint32_t last_number = 0;
  };

  void check_is_new(std::uint32_t stream, std::uint32_t number) {
    constexpr std::size_t stream_spacing = 7919;
    const std::uint64_t call = std::uint64_t{stream} << 32 | number;
    std::uint64_t& slot = recent_calls_[(stream * stream_spacing + number) % recent_calls_.size()];
    if (std::exchange(slot, call) == call) {
      report_violation("repeated", stream, number, "arrived twice");
    }
  }

  /// A call that failed may still be run from a connection that its caller has given up. So order
  /// across connections holds only for calls that succeed, and the caller checks that.
  void check_order(std::uint32_t stream, std::uint32_t number, std::uint64_t connection_id) {
    Connection& connection = connections_[connection_id % connections_.size()];
    if (connection.id == connection_id && number <= connection.last_number) {
      report_violation("reordered", stream, number,
                       fmt::format("arrived after call {}", connection.last_number));
    }
    connection = {connection_id, number};
  }

  std::vector<std::uint64_t> recent_calls_ = std::vector<std::uint64_t>(1 << 16);
  std::vector<Connection> connections_ = std::vector<Connection>(1 << 10);
  std::uint64_t count_ = 0;
};

}  // namespace xipc::soak
