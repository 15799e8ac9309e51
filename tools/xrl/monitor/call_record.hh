#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "libxipc/base/error.hh"
#include "libxipc/wire/atom.hh"

namespace xipc::tools {

/// A call or a reply that a watched target saw. It borrows its texts and values.
struct CallRecord {
  bool is_reply = false;
  /// The watched target is the caller.
  bool is_outgoing = false;
  /// Unique in that watched target. It pairs a reply with its call.
  std::uint64_t call_id = 0;
  std::chrono::system_clock::time_point time{};
  /// Replies only.
  std::chrono::nanoseconds duration{};
  /// The watched target's class.
  std::string_view target{};
  /// "pid 412", an address, or the name that was called.
  std::string_view peer{};
  std::string_view family{};
  /// On replies too. It has no key.
  std::string_view method{};
  /// Replies only.
  ErrorCode code = ErrorCode::okay;
  std::string_view note{};
  /// The arguments, or the reply's values.
  ArgsView values{};
  /// Not zero if the values were too large and are left out.
  std::uint64_t omitted_bytes = 0;
};

}  // namespace xipc::tools
