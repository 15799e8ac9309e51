#pragma once

// Encodes records as pcapng, in the format that docs/monitoring.md describes. Each function returns
// whole blocks, so a file is valid after any of them.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tools/xrl/monitor/call_record.hh"

namespace xipc::tools::capture_file {

/// Wireshark stops reading a file at a packet over 256 KiB. So larger values than this are left
/// out and counted as omitted, and longer texts are cut.
inline constexpr std::size_t max_values_size = std::size_t{192} * 1024;
inline constexpr std::size_t max_text_size = std::size_t{8} * 1024;

/// What a file begins with.
std::string start();

/// Declares a watched target, at any point before its first record. Interfaces are numbered from 0
/// in the order written. Each process needs its own, since call ids are unique only within one.
std::string interface(std::string_view name);

std::string record(std::uint32_t interface_number, const CallRecord& call);

/// A packet that tells of `count` records that were lost since the last such packet.
std::string dropped(std::uint32_t interface_number, std::string_view target,
                    std::chrono::system_clock::time_point time, std::uint64_t count);

}  // namespace xipc::tools::capture_file
