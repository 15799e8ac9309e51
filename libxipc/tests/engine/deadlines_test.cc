// The deadlines that a connection keeps, by a clock that the test advances.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/tests/engine/fake_network.hh"
#include "libxipc/tests/support/heap.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

Session::Time fake_now;
std::size_t clock_readings = 0;

class CallDeadlines : public testing::Test, public FakeNetwork {
 protected:
  CallDeadlines() {
    fake_now = Session::Time(1h);
    clock_readings = 0;
    context->observers.stopwatch = Stopwatch([] { return ++clock_readings, fake_now; });
    caller().set_alarm_clock([this](Session::Time due) { alarms.push_back(due - start); });
  }

  /// Returns its sequence number. `then` runs in its callback.
  std::uint32_t call_within(Duration timeout, int name = 0,
                            const std::function<void()>& then = {}) {
    const std::uint32_t seqno =
        caller().call(prefix, {}, [this, name, then](const Outcome& outcome) {
          if (outcome.error != nullptr && outcome.error->code == ErrorCode::timed_out) {
            expired.push_back(name);
          }
          if (then) then();
        });
    caller().set_deadline(seqno, timeout);
    return seqno;
  }

  void turn_after(Duration time) {
    fake_now += time;
    caller().service({fake_now, [] { return fake_now; }});
    wire.to_target.bytes.clear();
  }

  void answer(std::uint32_t seqno) { wire.to_caller.bytes += response(seqno, Args()); }

  const Session::Time start{1h};
  const RequestPrefix prefix{hold_xrl};
  std::vector<Duration> alarms;
  std::vector<int> expired;
};

TEST_F(CallDeadlines, PassInOrderOfTimeAndThenOfCalling) {
  for (int name = 1; name <= 5; ++name) call_within(20ms, name);
  call_within(10ms, 0);
  turn_after(10ms - 1ns);
  EXPECT_THAT(expired, IsEmpty());
  turn_after(1ns);
  EXPECT_THAT(expired, ElementsAre(0));
  turn_after(10ms);
  EXPECT_THAT(expired, ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(alarms, ElementsAre(20ms, 10ms, 20ms));
}

TEST_F(CallDeadlines, SpareAnAnsweredCallAndIgnoreALateReply) {
  answer(call_within(10ms, 1));
  int endings = 0;
  const std::uint32_t late = call_within(10ms, 2, [&endings] { ++endings; });
  turn_after(1ms);
  turn_after(9ms);
  EXPECT_THAT(expired, ElementsAre(2));
  EXPECT_EQ(caller().load().calls, 0);
  answer(late);
  turn_after(1ms);
  EXPECT_EQ(endings, 1);
  EXPECT_EQ(caller().counters().queued(), 0);
  EXPECT_TRUE(caller().is_open());
}

TEST_F(CallDeadlines, OfOneBatchShareAReadingAndAreNeverEarly) {
  const auto call_again_slowly = [this] {
    fake_now += 1us;
    call_within(10ms);
  };
  for (int i = 0; i < 10; ++i) answer(call_within(1h, 0, call_again_slowly));
  clock_readings = 0;
  turn_after(0ms);
  EXPECT_EQ(clock_readings, 1);
  turn_after(10ms - 1ns);
  EXPECT_THAT(expired, IsEmpty());
  turn_after(1ns);
  EXPECT_EQ(expired.size(), 10);
}

TEST_F(CallDeadlines, OfOneBatchKeepTheirOwnTimeouts) {
  std::vector<std::uint32_t> seqnos;
  answer(call_within(1h, 0, [&] {
    for (int name = 1; name <= 6; ++name)
      seqnos.push_back(call_within(name == 4 ? 5ms : 10ms, name));
  }));
  turn_after(0ms);
  answer(seqnos.at(1));
  turn_after(5ms);
  EXPECT_THAT(expired, ElementsAre(4));
  turn_after(5ms);
  EXPECT_THAT(expired, ElementsAre(4, 1, 3, 5, 6));
}

TEST_F(CallDeadlines, ThatPassTogetherTakeManyTurnsIfTheirCallbacksAreSlow) {
  for (int i = 0; i < 10; ++i) call_within(1ms, i, [] { fake_now += 1ms; });
  turn_after(1ms);
  EXPECT_EQ(expired.size(), 1);
  for (int i = 0; i < 9; ++i) turn_after(0ms);
  EXPECT_EQ(expired.size(), 10);
}

TEST_F(CallDeadlines, ThatTakeTheWholeTurnStillLetAReplyIn) {
  for (int i = 0; i < 10; ++i) call_within(1ms, i, [] { fake_now += 1ms; });
  bool is_answered = false;
  answer(call_within(1h, 0, [&is_answered] { is_answered = true; }));
  turn_after(1ms);
  EXPECT_TRUE(is_answered);
}

TEST_F(CallDeadlines, MayBeAsLongOrAsShortAsADurationCanBe) {
  call_within(Duration::max(), 1);
  call_within(Duration::min(), 2);
  turn_after(24h);
  EXPECT_THAT(expired, ElementsAre(2));
  EXPECT_THAT(alarms, ElementsAre(0ms));
}

TEST_F(CallDeadlines, StopWhenACallbackAbandonsTheSession) {
  call_within(1ms, 1, [this] { caller().abandon(); });
  call_within(1ms, 2);
  turn_after(1ms);
  EXPECT_THAT(expired, ElementsAre(1));
}

TEST_F(CallDeadlines, OfAnsweredCallsNeedOneAlarmAndNoMemory) {
  call_within(1h, 1);
  const HeapMeter heap;
  for (int i = 0; i < 50'000; ++i) {
    answer(call_within(2h));
    turn_after(1us);
  }
  EXPECT_LT(heap.growth(), 200'000);
  EXPECT_THAT(alarms, ElementsAre(1h));
  turn_after(1h);
  EXPECT_THAT(expired, ElementsAre(1));
}

}  // namespace
}  // namespace xipc::test
