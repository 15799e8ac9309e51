// Which calls are timed and which handler is blamed, by a clock that the test advances.

#include "libxipc/observe/stopwatch.hh"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <span>

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

Stopwatch::Time fake_now;
std::size_t clock_readings = 0;

class Stopwatches : public testing::Test {
 protected:
  struct Call {
    MethodStatistics& method;
    Duration cost;
  };

  Stopwatches() {
    fake_now = Stopwatch::Time(1h);
    clock_readings = 0;
  }

  static MethodStatistics quick_method(const char* name) { return {.weight = {1}, .name = name}; }

  /// Each call is timed as a port would.
  void turn(const std::vector<Call>& calls) {
    stopwatch.begin_turn(fake_now);
    for (const auto& [method, cost] : calls) {
      unsigned stands_for = 0;
      if (method.untimed_calls != 0) {
        --method.untimed_calls;
      } else if (stands_for = stopwatch.begin_call(method); stands_for == 0) {
        Stopwatch::leave_calls_untimed(method);
      }
      fake_now += cost;
      if (stands_for != 0) ++timed;
      method.latencies.add(cost, stands_for);
    }
    stopwatch.end_turn(fake_now, 100ms, logger);
  }

  void flood(std::size_t turns) {
    const std::vector<Call> calls(40, {busy, 100ns});
    for (; turns > 0; --turns) turn(calls);
  }

  MethodStatistics busy = quick_method("busy");
  MethodStatistics other = quick_method("other");
  std::size_t timed = 0;
  std::vector<std::string> lines;
  Logger logger{"test", [this](LogLevel, std::string_view line) { lines.emplace_back(line); }};
  Stopwatch stopwatch{[] { return ++clock_readings, fake_now; }};
};

TEST_F(Stopwatches, TimeEveryCallOfAQuietProcess) {
  for (int i = 0; i < 1000; ++i) turn({{busy, 100us}});
  EXPECT_EQ(timed, 1000);
  EXPECT_EQ(busy.latencies.sum, 100'000'000);
}

TEST_F(Stopwatches, TimeFewCallsOfAFloodAndStillCountThemAll) {
  flood(2500);
  EXPECT_LT(timed, 600);
  EXPECT_EQ(clock_readings, 0);
  EXPECT_NEAR(static_cast<double>(busy.latencies.counts[0]), 100'000, Stopwatch::stride);
}

TEST_F(Stopwatches, GiveEachCallOfACycleItsShare) {
  std::vector<Call> calls(39, {busy, 100ns});
  calls.push_back({busy, 1500ns});
  for (int i = 0; i < 20000; ++i) turn(calls);
  EXPECT_NEAR(static_cast<double>(busy.latencies.counts[1]), 20000, 3000);
}

TEST_F(Stopwatches, TimeARareMethodAndASlowOneBesideAFlood) {
  MethodStatistics slow{.name = "slow"};
  flood(10);
  turn({{other, 100ns}, {slow, 100ns}, {slow, 100ns}});
  EXPECT_EQ(other.latencies.counts[0], 1);
  EXPECT_EQ(slow.latencies.counts[0], 2);
}

TEST_F(Stopwatches, BlameTheHandlerThatWasSlowAndNotItsNeighbours) {
  flood(10);
  turn({{other, 60ms}, {busy, 60ms}});
  EXPECT_THAT(lines, ElementsAre());
  turn({{busy, 100ns}, {other, 150ms}, {busy, 100ns}});
  EXPECT_THAT(lines, ElementsAre("the handler of other held the event loop for 150 ms"));
  EXPECT_FALSE(stopwatch.refers_to(other));
}

TEST_F(Stopwatches, ReadNoClockInAStreamOfMixedCallsUntilOneTurnsSlow) {
  std::vector<Call> calls;
  for (int i = 0; i < 20; ++i) {
    calls.push_back({busy, 100ns});
    calls.push_back({other, 100ns});
  }
  for (int i = 0; i < 2501; ++i) turn(calls);
  EXPECT_LT(clock_readings, 250);
  EXPECT_NEAR(static_cast<double>(other.latencies.counts[0]), 50'000, Stopwatch::stride);

  turn({{busy, 100ns}, {other, 150ms}});
  logger.tick(1h);
  turn({{busy, 100ns}, {other, 150ms}});
  EXPECT_THAT(lines, ElementsAre("the handlers of busy and other held the event loop for 150 ms",
                                 "the handler of other held the event loop for 150 ms"));
}

TEST_F(Stopwatches, RememberTheLongestTurnForOneToTwoMinutes) {
  turn({{busy, 30ms}, {other, 20ms}});
  fake_now += 61s;
  turn({{busy, 5ms}});
  EXPECT_EQ(stopwatch.longest_turn(), 50ms);
  fake_now += 60s;
  EXPECT_EQ(stopwatch.longest_turn(), 5ms);
  fake_now += 1h;
  EXPECT_EQ(stopwatch.longest_turn(), 0ms);
}

TEST(Statistics, ABucketIncludesItsBoundAndTheLastHasNone) {
  Latencies latencies;
  for (const Duration took : {0ns, 1024ns, 1025ns, 2048ns, 2049ns}) latencies.add(took, 1);
  latencies.add(Duration(Latencies::bound(Latencies::bound_count - 1)), 3);
  latencies.add(24h, 4);
  EXPECT_THAT(std::span(latencies.counts).first(3), ElementsAre(2, 2, 1));
  EXPECT_THAT(std::span(latencies.counts).last(2), ElementsAre(3, 4));
}

TEST(Statistics, UnknownErrorCodesShareOneCount) {
  ErrorCounts errors;
  for (const std::uint32_t code : {101U, 7U, 4'000'000'000U}) errors.add(ErrorCode{code});
  EXPECT_EQ(errors.counts.front(), 1);
  EXPECT_EQ(errors.counts.back(), 2);
}

}  // namespace
}  // namespace xipc::test
