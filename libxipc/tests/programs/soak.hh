#pragma once

// What the soak's callers and targets share. They talk to its driver in lines of standard output,
// which tests/soak/process.py reads.

#include <fmt/format.h>
#include <malloc.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string_view>

#include "libxipc/xipc.hh"
#include "soak_xif.hh"

namespace xipc::soak {

namespace calls = soak_v0_1;

/// Every process of the soak reads the same time from it, and so does the driver.
using Clock = std::chrono::steady_clock;

inline double seconds_of(Clock::time_point time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

inline std::uint64_t checksum(std::uint32_t stream, std::uint32_t number, Bytes payload) {
  return std::hash<std::string_view>{}(text_of(payload)) ^ (std::uint64_t{stream} << 32 | number);
}

/// The note of a daemon whose own call has failed, and which has checked why.
inline constexpr std::string_view failed_further_on = "a call further on has failed";

/// So many that some are first called just after a finder has started.
inline constexpr std::size_t twin_methods = 50;
inline std::string twin_method(std::size_t number) { return fmt::format("twin/0.1/m{}", number); }

/// Flushed at once, since the process may be killed at any moment.
inline void report(std::string_view line) {
  fmt::print("{}\n", line);
  std::ignore = std::fflush(stdout);
}

inline void report_violation(std::string_view kind, std::uint32_t stream, std::uint32_t number,
                             std::string_view detail) {
  report(fmt::format("violation {}: call {} of stream {} {}", kind, number, stream, detail));
}

/// For a 202 from a method that is still offered. The driver knows whether `target` has an excuse.
inline void report_unknown_method(std::string_view target, const Error& error) {
  report(fmt::format("unknown_method {} {}", target, error.to_string()));
}

/// Whether the death of a target or of the finder explains this error.
inline bool comes_of_a_fault(const Error& error) {
  return error.code == ErrorCode::no_finder || error.code == ErrorCode::resolve_failed ||
         error.code == ErrorCode::transport_failed;
}

/// Runs a function again and again, a period apart, and never makes up for lost time. The
/// io_context must not run once this is destroyed.
class Ticker {
 public:
  Ticker(boost::asio::io_context& context, Clock::duration period, std::function<void()> tick)
      : timer_(context), period_(period), tick_(std::move(tick)) {
    wait();
  }

 private:
  void wait() {
    timer_.expires_after(period_);
    timer_.async_wait([this](const boost::system::error_code& error) {
      if (error) return;
      tick_();
      wait();
    });
  }

  boost::asio::steady_timer timer_;
  Clock::duration period_;
  std::function<void()> tick_;
};

/// The driver's signals. SIGUSR1 pauses the calls or resumes them, and SIGTERM ends them for good.
class Orders {
 public:
  explicit Orders(boost::asio::io_context& context) : signals_(context, SIGTERM, SIGUSR1) {
    wait();
  }

  [[nodiscard]] bool may_call() const { return !is_draining_ && !is_paused_; }
  [[nodiscard]] bool is_draining() const { return is_draining_; }

 private:
  void wait() {
    signals_.async_wait([this](const boost::system::error_code& error, int signal) {
      if (error) return;
      if (signal == SIGTERM) is_draining_ = true;
      if (signal == SIGUSR1) is_paused_ = !is_paused_;
      wait();
    });
  }

  boost::asio::signal_set signals_;
  bool is_paused_ = false;
  bool is_draining_ = false;
};

/// Keeps giving freed memory back, so that the process's size shows what is in use.
class HeapTrimmer {
 public:
  explicit HeapTrimmer(boost::asio::io_context& context)
      : ticker_(context, std::chrono::milliseconds(250), trim) {}

 private:
  static void trim() {
#ifdef __GLIBC__
    ::malloc_trim(0);
#endif
  }

  Ticker ticker_;
};

}  // namespace xipc::soak
