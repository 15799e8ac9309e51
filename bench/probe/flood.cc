// A target whose handler takes time, callers that flood it, and a quiet caller beside them.
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <deque>

#include "bench/probe/measurements.hh"
#include "bench/probe/support.hh"

namespace bench {
namespace {

/// Its handler is slow only during a trial, so that what a flood leaves behind is soon gone.
class BusyTarget : public busy_v0_1::Target {
 public:
  explicit BusyTarget(xipc::Router& router) : Target(router), timer_(router.context()) {}

 private:
  static constexpr auto timer_period = std::chrono::milliseconds(10);

  xipc::Result<void> work() override {
    const auto end = Clock::now() + handler_time_;
    while (Clock::now() < end) {
    }
    return {};
  }

  xipc::Result<void> begin_trial(const busy_v0_1::BeginTrialArgs& args) override {
    handler_time_ = std::chrono::microseconds(args.handler_us);
    longest_gap_ = {};
    last_tick_ = Clock::now();
    await_tick();
    return {};
  }

  xipc::Result<busy_v0_1::EndTrialReply> end_trial() override {
    note_tick();  // A timer that is still being starved counts too.
    timer_.cancel();
    handler_time_ = {};
    return busy_v0_1::EndTrialReply{static_cast<std::uint64_t>(longest_gap_.count())};
  }

  void await_tick() {
    timer_.expires_after(timer_period);
    timer_.async_wait([this](const boost::system::error_code& cancelled) {
      // It may have expired just before the trial ended, too late to be cancelled.
      if (cancelled || handler_time_ == Clock::duration::zero()) return;
      note_tick();
      await_tick();
    });
  }

  void note_tick() {
    const auto now = Clock::now();
    const std::chrono::nanoseconds gap = now - std::exchange(last_tick_, now);
    longest_gap_ = std::max(longest_gap_, gap);
  }

  asio::steady_timer timer_;
  Clock::duration handler_time_{};
  Clock::time_point last_tick_;
  std::chrono::nanoseconds longest_gap_{};
};

struct BusyCaller {
  explicit BusyCaller(asio::io_context& io) : router(io, "bench_caller", Caller::options()) {}

  Task call() { (co_await client.work(use_awaitable)).value(); }

  void keep_pipe_full() {
    while (client.has_room()) client.work([](const xipc::Result<void>& done) { done.value(); });
    client.wait_for_room([this](const xipc::Result<void>& room) {
      room.value();
      keep_pipe_full();
    });
  }

  xipc::Router router;
  busy_v0_1::Client client{router, target_class};
};

void announce(std::string_view details = {}) {
  fmt::print("ready {}\n", details);
  std::fflush(stdout);
}

Task serving_slowly(asio::io_context& io) {
  asio::signal_set signals(io, SIGTERM, SIGINT);
  xipc::Router router(io, target_class);
  BusyTarget target(router);
  (co_await router.wait_until_ready(use_awaitable)).value();
  announce();
  co_await signals.async_wait(use_awaitable);
}

Task flooding(asio::io_context& io, std::size_t count, double seconds) {
  std::deque<BusyCaller> callers;
  std::string families;
  while (callers.size() < count) {
    co_await callers.emplace_back(io).call();
    families += callers.back().client.family() + ' ';
  }
  for (BusyCaller& caller : callers) caller.keep_pipe_full();
  announce(families);
  asio::steady_timer end(io, from_seconds(seconds));
  co_await end.async_wait(use_awaitable);
}

Task standing_by(asio::io_context& io, std::uint32_t handler_us, double seconds) {
  constexpr auto pause_between_calls = std::chrono::milliseconds(2);
  BusyCaller caller(io);
  co_await caller.call();
  (co_await caller.client.begin_trial({.handler_us = handler_us}, use_awaitable)).value();
  Timings round_trips;
  asio::steady_timer pause(io);
  const auto end = Clock::now() + from_seconds(seconds);
  do {
    pause.expires_after(pause_between_calls);
    co_await pause.async_wait(use_awaitable);
    const auto start = Clock::now();
    co_await caller.call();
    round_trips.add(Clock::now() - start);
  } while (Clock::now() < end);
  const auto trial = co_await caller.client.end_trial(use_awaitable);
  fmt::print("result family={} timer_gap_us={} p50_us={} worst_us={}\n", caller.client.family(),
             microseconds(std::chrono::nanoseconds(trial->longest_gap_ns)), round_trips.median(),
             round_trips.worst());
}

}  // namespace

void serve_slowly() { run(serving_slowly); }

void flood(std::size_t callers, double seconds) { run(flooding, callers, seconds); }

void measure_bystander(std::uint32_t handler_us, double seconds) {
  run(standing_by, handler_us, seconds);
}

}  // namespace bench
