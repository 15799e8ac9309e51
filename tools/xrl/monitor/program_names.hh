#pragma once

#include <fmt/format.h>
#include <sys/types.h>

#include <map>
#include <string>
#include <string_view>

#include "libxipc/base/number.hh"
#include "libxipc/base/program_name.hh"

namespace xipc::tools {

/// Names the programs that a target knows only by their process ids.
class ProgramNames {
 public:
  /// The ids are looked up in the target's own /proc, since it may be in a container.
  explicit ProgramNames(pid_t target = 0) : target_(target) {}

  /// "pid 412" becomes "pid 412 (xorp_bgp)", unless it has gone. Valid until the next call.
  std::string_view with_name(std::string_view peer) {
    constexpr std::string_view prefix = "pid ";
    constexpr std::size_t most_kept = 1024;
    if (!peer.starts_with(prefix)) return peer;
    const auto pid = parse_integer<pid_t>(peer.substr(prefix.size()));
    if (!pid) return peer;
    if (known_.size() == most_kept) known_.clear();
    const auto [entry, is_new] = known_.try_emplace(*pid);
    if (is_new) entry->second = pid_with_program(*pid, fmt::format("/proc/{}/root/proc", target_));
    return entry->second;
  }

 private:
  pid_t target_;
  std::map<pid_t, std::string> known_;
};

}  // namespace xipc::tools
