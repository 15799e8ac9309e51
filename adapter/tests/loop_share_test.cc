#include "adapter/bridge/loop_share.hh"

#include <gtest/gtest.h>

#include "libxipc/io/reactor.hh"
#include "libxipc/io/timer.hh"

namespace xipc::adapter {
namespace {

using namespace std::chrono_literals;

class SharedLoop : public testing::Test {
 protected:
  LoopShare share;
  const EventLoop loop{share.guest().context()};
  WriteGate& gate = loop.reactor().write_gate();
};

TEST_F(SharedLoop, LeavesTheHostAloneWithNothingToDo) {
  EXPECT_EQ(share.timeout(std::nullopt), std::nullopt);
  EXPECT_EQ(share.timeout(5s), 5s);
  EXPECT_FALSE(share.take_turn(false, false));
}

TEST_F(SharedLoop, ShortensTheHostsWaitToItsOwnDeadline) {
  Timer timer(loop);
  timer.start(1h, [] {});
  EXPECT_LE(share.timeout(std::nullopt).value(), 1h);
  EXPECT_GT(share.timeout(2h).value(), 59min);
  EXPECT_EQ(share.timeout(5s), 5s);

  bool fired = false;
  timer.start({}, [&] { fired = share.is_stepping(); });
  EXPECT_EQ(share.timeout(5s), 0s);
  EXPECT_TRUE(share.take_turn(false, true));
  EXPECT_TRUE(fired);
}

TEST_F(SharedLoop, HoldsWritesOnlyWhileTheHostIsBusyAndNeverSleepsOnThem) {
  share.take_turn(false, true);
  ASSERT_TRUE(gate.is_shut());
  bool left = false;
  gate.wait([&left] { left = true; });
  EXPECT_EQ(share.timeout(std::nullopt), 0s);

  share.take_turn(false, false);
  EXPECT_TRUE(left);
  EXPECT_FALSE(gate.is_holding());
}

TEST_F(SharedLoop, ServesOneConnectionInEachOfTheHostsRounds) {
  struct Connection final : Pollable {
    Turn take_turn(std::chrono::steady_clock::time_point /*now*/) override {
      ++turns;
      return Turn::slept;
    }
    int turns = 0;
  };
  const auto first = std::make_shared<Connection>();
  const auto second = std::make_shared<Connection>();
  loop.wake(first);
  loop.wake(second);

  share.take_turn(false, false);
  EXPECT_EQ(first->turns, 1);
  EXPECT_EQ(second->turns, 0);
  EXPECT_EQ(share.timeout(5s), 0s);

  share.take_turn(false, false);
  EXPECT_EQ(second->turns, 1);
}

TEST_F(SharedLoop, ThrowsAHandlersExceptionOnceItsStepIsOver) {
  loop.post([this] { share.throw_after_step(std::make_exception_ptr(std::out_of_range("x"))); });
  EXPECT_THROW(share.take_turn(true, false), std::out_of_range);
  EXPECT_FALSE(share.is_stepping());
  EXPECT_TRUE(share.take_turn(true, false));
}

}  // namespace
}  // namespace xipc::adapter
