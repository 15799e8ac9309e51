#include <gtest/gtest.h>

#include <functional>

#include "libxipc/io/poller.hh"
#include "libxipc/io/polling_policy.hh"
#include "libxipc/io/ticker.hh"
#include "libxipc/tests/support/world.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;

constexpr Duration limit = 100us;

/// Plays transfers to a policy, and returns how many of the gaps before them it began to poll in.
/// With `shares_core`, the peer cannot answer until the polling stops.
int polls_in(PollingPolicy& policy, PollingPolicy::Time& now, int transfers, Duration gap,
             bool shares_core = false) {
  int polls = 0;
  for (int i = 0; i < transfers; ++i) {
    if (policy.keep_polling(now)) {
      ++polls;
      if (shares_core || gap > limit) {
        EXPECT_FALSE(policy.keep_polling(now + limit));
      }
      if (shares_core) now += limit;
    }
    policy.note_transfer(now += gap);
  }
  return polls;
}

class Polling : public testing::Test {
 protected:
  PollingPolicy policy{limit};
  PollingPolicy::Time now = PollingPolicy::Time() + 1h;
};

TEST_F(Polling, StartsAfterAFewCloseTransfers) { EXPECT_GE(polls_in(policy, now, 100, 10us), 95); }

TEST_F(Polling, NeverStartsForSparseTraffic) { EXPECT_EQ(polls_in(policy, now, 1000, 1ms), 0); }

TEST_F(Polling, IsOffAtALimitOfZero) {
  PollingPolicy off(0us);
  EXPECT_EQ(polls_in(off, now, 100, 0us), 0);
}

TEST_F(Polling, AllButStopsWhileItIsInVainAndReturnsWhenItPays) {
  EXPECT_LE(polls_in(policy, now, 10'000, 10us, true), 20);
  EXPECT_LE(polls_in(policy, now, 10'000, 150us), 20);
  EXPECT_GE(polls_in(policy, now, 10'000, 10us), 8900);
  polls_in(policy, now, 1, 1s);
  EXPECT_GE(polls_in(policy, now, 100, 10us), 90);
}

TEST_F(Polling, GoesOnAfterOneMissAmongManyWins) {
  polls_in(policy, now, 100, 10us);
  polls_in(policy, now, 1, 150us);
  EXPECT_EQ(polls_in(policy, now, 100, 10us), 100);
  polls_in(policy, now, 2, 150us);
  EXPECT_FALSE(policy.is_earned());
}

TEST_F(Polling, RecoversAsSoonEachTimeAtAnEndThatNeverWaits) {
  for (int stall = 0; stall < 20; ++stall) {
    for (int i = 0; i < 100; ++i) policy.note_transfer(now += 10us);
    polls_in(policy, now, 2, 150us);
    EXPECT_GE(polls_in(policy, now, 10, 10us), 2) << "after stall " << stall;
  }
}

struct Worker final : Pollable {
  Turn take_turn(std::chrono::steady_clock::time_point /*now*/) override {
    if (on_turn) std::exchange(on_turn, {})();
    return ++turns < needed ? Turn::worked : Turn::slept;
  }

  int needed = 0;
  int turns = 0;
  std::function<void()> on_turn;
};

TEST(Poller, GivesEachItsTurnsAndThoseAsleepNone) {
  Poller poller;
  std::vector<std::shared_ptr<Worker>> workers;
  for (const int needed : {1, 7, 1, 3, 2, 5}) {
    workers.emplace_back(std::make_shared<Worker>())->needed = needed;
  }
  for (std::size_t i = 0; i < 4; ++i) poller.add(workers[i]);
  workers[0]->on_turn = [&] { poller.add(workers[4]); };
  workers[2]->on_turn = [&] { poller.add(workers[5]); };
  while (!poller.empty()) poller.run_slice();
  for (const auto& worker : workers) EXPECT_EQ(worker->turns, worker->needed);
}

TEST(Poller, ReturnsToTheEventLoopThoughOneIsAlwaysBusy) {
  Poller poller;
  const auto busy = std::make_shared<Worker>();
  busy->needed = std::numeric_limits<int>::max();
  poller.add(busy);
  poller.run_slice();
  EXPECT_FALSE(poller.empty());
}

TEST(Ticker, ChargesEachOnlyThePartOfADozeInWhichItWasQuiet) {
  World world;
  Ticker ticker(EventLoop(world.io()), 1h, [] {});
  ticker.next(100h);
  const auto start = Ticker::Clock::now();
  EXPECT_EQ(ticker.elapsed_for({}), 10h);
  EXPECT_LE(ticker.elapsed_for(start + 6h), 4h);
  EXPECT_EQ(ticker.elapsed_for(start + 20h), 1h);

  ticker.resume();
  EXPECT_FALSE(ticker.is_skipping());
  EXPECT_LT(ticker.elapsed_for({}), 2h);
}

TEST(Timer, DoesNotFireAfterCancelThoughItHadExpired) {
  World world;
  const EventLoop loop(world.io());
  Timer first(loop);
  Timer second(loop);
  Timer last(loop);
  int fired = 0;
  bool over = false;
  const auto stop_both = [&] {
    ++fired;
    first.cancel();
    second.cancel();
    last.start(1ms, [&over] { over = true; });
  };
  first.start(0ms, stop_both);
  second.start(0ms, stop_both);
  ASSERT_TRUE(world.run_until([&] { return over; }));
  EXPECT_EQ(fired, 1);
}

}  // namespace
}  // namespace xipc::test
