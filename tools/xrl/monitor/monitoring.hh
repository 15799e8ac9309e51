#pragma once

#include <cstdint>
#include <string_view>

#include "tools/xrl/explorer.hh"
#include "tools/xrl/monitor/call_record.hh"

namespace xipc::tools {

/// Where the records go. A target's number counts from 0, in the order of add_target().
class RecordSink {
 public:
  /// The first comes once the first target has agreed to be watched.
  virtual void add_target(const TargetInfo& target) = 0;
  virtual void record(std::uint32_t target_number, const CallRecord& call) = 0;
  virtual void dropped(std::uint32_t target_number, std::string_view target,
                       std::uint64_t records) = 0;

 protected:
  ~RecordSink() = default;
};

/// Watches the targets that the options name, with each new instance of a class, until the
/// program is interrupted, the count is reached, or nothing is left to watch. Throws Failure if
/// one cannot be watched at the start.
void watch_calls(const XrlOptions& options, RecordSink& sink);

}  // namespace xipc::tools
