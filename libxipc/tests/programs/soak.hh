#pragma once

// What the soak's callers and targets share. They talk to its driver in lines of standard output.

#include <fmt/core.h>
#include <malloc.h>

#include <cstdio>
#include <functional>
#include <string_view>

#include "libxipc/io/timer.hh"
#include "soak_xif.hh"

namespace xipc::soak {

namespace calls = soak_v0_1;

inline constexpr std::string_view caller_class = "soak_caller";

inline std::uint64_t checksum(std::uint32_t stream, std::uint32_t number, Bytes payload) {
  return std::hash<std::string_view>{}(text_of(payload)) ^ (std::uint64_t{stream} << 32 | number);
}

/// Flushed at once, since the process may be killed at any moment.
inline void report(std::string_view line) {
  fmt::print("{}\n", line);
  std::ignore = std::fflush(stdout);
}

inline void report_violation(std::string_view kind, std::uint32_t stream, std::uint32_t number,
                             std::string_view detail) {
  report(fmt::format("violation {}: call {} of stream {} {}", kind, number, stream, detail));
}

/// Keeps giving freed memory back, so that the process's size shows what is in use.
class HeapTrimmer {
 public:
  explicit HeapTrimmer(boost::asio::io_context& context) : timer_(EventLoop(context)) { trim(); }

 private:
  void trim() {
    ::malloc_trim(0);
    timer_.start(std::chrono::milliseconds(250), [this] { trim(); });
  }

  Timer timer_;
};

}  // namespace xipc::soak
