// What the measurements share: clocks, statistics and a way to run a coroutine.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <chrono>
#include <csignal>
#include <ctime>
#include <string>
#include <vector>

#include "bench_xif.hh"
#include "libxipc/asio.hh"

namespace bench {

namespace asio = boost::asio;
using asio::use_awaitable;
using Clock = std::chrono::steady_clock;
using Task = asio::awaitable<void>;

inline constexpr std::string_view target_class = "bench";
inline constexpr bench_v0_1::PutArgs no_payload{};

inline Clock::duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

inline std::chrono::nanoseconds process_cpu_time() {
  timespec time{};
  ::clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

inline double microseconds(Clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

class Timings {
 public:
  void add(Clock::duration time) { times_.push_back(time); }
  void reserve(std::size_t count) { times_.reserve(count); }

  /// In microseconds; zero if there are no timings.
  double quantile(double fraction) {
    if (times_.empty()) return 0;
    const auto rank = static_cast<std::ptrdiff_t>(fraction * static_cast<double>(times_.size()));
    std::ranges::nth_element(times_, times_.begin() + rank);
    return microseconds(*(times_.begin() + rank));
  }
  double median() { return quantile(0.5); }
  [[nodiscard]] double worst() const {
    return times_.empty() ? 0 : microseconds(std::ranges::max(times_));
  }

  std::string percentile_fields() {
    return fmt::format("p50_us={} p99_us={} p999_us={}", median(), quantile(0.99), quantile(0.999));
  }

 private:
  std::vector<Clock::duration> times_;
};

/// Lets one coroutine wait for something that a callback sees.
class Signal {
 public:
  explicit Signal(asio::io_context& io) : timer_(io, Clock::time_point::max()) {}

  void raise() {
    raised_at_ = Clock::now();
    timer_.cancel();
  }

  /// Returns when it was raised, and lowers it.
  asio::awaitable<Clock::time_point> wait() {
    boost::system::error_code cancelled;
    if (!raised_at_) co_await timer_.async_wait(asio::redirect_error(use_awaitable, cancelled));
    co_return std::exchange(raised_at_, std::nullopt).value();
  }

 private:
  asio::steady_timer timer_;
  std::optional<Clock::time_point> raised_at_;
};

/// A router that only calls, and its client of the target.
struct Caller {
  explicit Caller(asio::io_context& io) : router(io, "bench_caller", options()) {}

  static xipc::RouterOptions options() {
    auto options = xipc::RouterOptions::from_environment();
    options.listen = false;
    return options;
  }

  Task call() { (co_await client.put(no_payload, use_awaitable)).value(); }

  xipc::Router router;
  bench_v0_1::Client client{router, target_class};
};

/// Tells the driver that this process is ready, and ends at SIGTERM.
inline Task announce_and_idle(asio::io_context& io, std::string details = {}) {
  asio::signal_set signals(io, SIGTERM, SIGINT);
  fmt::print("ready {}\n", details);
  std::fflush(stdout);
  co_await signals.async_wait(use_awaitable);
}

/// Starts a task whose exception, if any, leaves io_context::run().
inline void spawn(asio::io_context& io, Task task) {
  asio::co_spawn(io, std::move(task), [](const std::exception_ptr& failure) {
    if (failure) std::rethrow_exception(failure);
  });
}

/// Runs `task(io, arguments...)` to its end.
template <typename Function, typename... Arguments>
void run(Function task, const Arguments&... arguments) {
  asio::io_context io;
  spawn(io, task(io, arguments...));
  io.run();
}

}  // namespace bench
