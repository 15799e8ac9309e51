#include "adapter/bridge/loop_share.hh"

#include <gtest/gtest.h>

#include "libxipc/io/reactor.hh"
#include "libxipc/io/timer.hh"

namespace xipc::adapter {
namespace {

using namespace std::chrono_literals;

struct Writer : std::enable_shared_from_this<Writer> {
  explicit Writer(WriteGate& gate) : place(gate, [this] { has_left = true; }) {}

  static std::shared_ptr<Writer> waiting_at(WriteGate& gate) {
    auto writer = std::make_shared<Writer>(gate);
    writer->place.wait(*writer);
    return writer;
  }

  WriteGate::Place place;
  bool has_left = false;
};

class SharedLoop : public testing::Test {
 protected:
  LoopShare share;
  const EventLoop loop{share.guest().context()};
  WriteGate& gate = loop.reactor().write_gate();
};

TEST_F(SharedLoop, LeavesTheHostAloneWithNothingToDo) {
  EXPECT_EQ(share.timeout(std::nullopt), std::nullopt);
  EXPECT_EQ(share.timeout(5s), 5s);
  EXPECT_FALSE(share.take_turn({}));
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
  EXPECT_TRUE(share.take_turn({.host_has_task = true}));
  EXPECT_TRUE(fired);
}

TEST_F(SharedLoop, HoldsWritesOnlyWhileTheHostIsBusyAndNeverSleepsOnThem) {
  share.take_turn({.host_has_task = true});
  ASSERT_TRUE(gate.is_shut());
  const auto writer = Writer::waiting_at(gate);
  EXPECT_EQ(share.timeout(std::nullopt), 0s);

  share.take_turn({});
  EXPECT_TRUE(writer->has_left);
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

  share.take_turn({});
  EXPECT_EQ(first->turns, 1);
  EXPECT_EQ(second->turns, 0);
  EXPECT_EQ(share.timeout(5s), 0s);

  share.take_turn({});
  EXPECT_EQ(second->turns, 1);
}

TEST_F(SharedLoop, ReadsAConnectionOnceInARoundHoweverMuchComes) {
  struct Connection final : Pollable {
    Turn take_turn(std::chrono::steady_clock::time_point /*now*/) override {
      ++turns;
      return Turn::worked;
    }
    int turns = 0;
  };
  const auto busy = std::make_shared<Connection>();
  loop.wake(busy);
  share.take_turn({});
  EXPECT_EQ(busy->turns, 1);
}

constexpr LoopShare::Round both_have_events{.is_readable = true, .host_has_event = true};

TEST_F(SharedLoop, TakesEveryOtherRoundWhileBothHaveEvents) {
  for (int i = 0; i < 3; ++i) {
    EXPECT_TRUE(share.take_turn(both_have_events));
    EXPECT_FALSE(share.take_turn(both_have_events));
  }
}

class ServingLoop : public SharedLoop {
 protected:
  void serve(std::size_t calls, const LoopShare::Round& round = {.is_readable = true}) {
    loop.post([this, calls] {
      for (std::size_t i = 0; i < calls; ++i) handler({}, {});
    });
    ASSERT_TRUE(share.take_turn(round));
  }

  std::size_t count_host_rounds() {
    std::size_t rounds = 0;
    while (!share.take_turn(both_have_events)) ++rounds;
    return rounds;
  }

  Handler handler = share.intake().guard([](const PackedArgs&, RawResponder&&) {});
};

TEST_F(ServingLoop, LetsTheHostCatchUpWithWhatManyCallsHaveCausedButNotForEver) {
  serve(LoopShare::calls_before_host_catches_up - 1);
  EXPECT_EQ(count_host_rounds(), 1);
  serve(LoopShare::calls_before_host_catches_up);
  EXPECT_EQ(count_host_rounds(), LoopShare::most_host_rounds);
  EXPECT_EQ(count_host_rounds(), 1);
}

TEST_F(ServingLoop, TakesItsShareAgainOnceTheHostHasCaughtUp) {
  serve(LoopShare::calls_before_host_catches_up);
  share.take_turn({.is_readable = true});
  EXPECT_EQ(count_host_rounds(), 1);
}

TEST_F(ServingLoop, LetsHeldWritesOutAfterACall) {
  share.take_turn({.host_has_task = true});
  gate.open_now(std::chrono::steady_clock::now() + 1h);
  gate.shut_if_holding();
  const auto writer = Writer::waiting_at(gate);
  const LoopShare::Round busy{.is_readable = true, .host_has_task = true};
  serve(1, busy);
  share.take_turn(busy);
  EXPECT_TRUE(writer->has_left);
}

TEST_F(SharedLoop, ThrowsAHandlersExceptionOnceItsStepIsOver) {
  loop.post([this] { share.throw_after_step(std::make_exception_ptr(std::out_of_range("x"))); });
  EXPECT_THROW(share.take_turn({.is_readable = true}), std::out_of_range);
  EXPECT_FALSE(share.is_stepping());
  EXPECT_TRUE(share.take_turn({.is_readable = true}));
}

}  // namespace
}  // namespace xipc::adapter
