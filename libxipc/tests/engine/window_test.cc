// When a caller has room, and when it is lent more.

#include "libxipc/engine/window.hh"

#include <gtest/gtest.h>

namespace xipc::test {
namespace {

/// A bulk sender of calls of 100 bytes, which takes all the room that it gets.
class ABulkSender : public testing::Test {
 protected:
  static constexpr std::size_t mark = Limits{}.max_queued_calls;

  ABulkSender() { fill(); }

  void fill() {
    for (; window.ask_for_room(load); load = load + Load{1, 100}) {
      ASSERT_TRUE(window.admit(load, 100));
    }
  }

  void answer(std::size_t calls) { load = load - Load{calls, 100 * calls}; }

  void pass_checks(int checks, bool is_crowded = false) {
    for (; checks > 0; --checks) {
      if (window.check(load)) window.lend(*window.share_out(load, 1, is_crowded));
      fill();
    }
  }

  Limits limits;
  Window window{limits};
  Load load;
};

TEST_F(ABulkSender, StopsAtTheLowMarkWhileOtherCallsStillFit) {
  EXPECT_EQ(load.calls, mark);
  EXPECT_TRUE(window.admit({mark + limits.max_waiting_calls - 1, 0}, 1));
  EXPECT_FALSE(window.admit({mark + limits.max_waiting_calls, 0}, 1));
  EXPECT_FALSE(window.admit({1, limits.max_queued_bytes + limits.max_waiting_bytes}, 1));
}

TEST_F(ABulkSender, IsLentNothingWhileItsTargetAnswers) {
  for (int i = 0; i < 1000; ++i) {
    answer(1);
    pass_checks(1);
  }
  EXPECT_EQ(load.calls, mark);
}

TEST_F(ABulkSender, IsSoonLentNoMoreByATargetThatAnswersOnceASecond) {
  for (int seconds = 0; seconds < 3600; ++seconds) {
    pass_checks(10);
    answer(1);
  }
  EXPECT_LT(load.calls, 3 * mark);
}

TEST_F(ABulkSender, GetsALoanOnceAndNotAgainAsCallsEnd) {
  pass_checks(2);
  EXPECT_EQ(load.calls, mark + (mark / 8));
  answer(100);
  EXPECT_FALSE(window.ask_for_room(load));
}

TEST_F(ABulkSender, GainsAboutOneMarkASecondAtATargetThatAnswersNothing) {
  pass_checks(100);
  EXPECT_GT(load.calls, 4 * mark);
  EXPECT_LT(load.calls, 14 * mark);
}

TEST_F(ABulkSender, StaysFarBelowWhatItsTargetMayHold) {
  pass_checks(36'000);
  EXPECT_LT(load.calls, limits.max_held_calls / 3);
  EXPECT_TRUE(window.is_at_ceiling(load));
}

TEST_F(ABulkSender, IsLentOneCallAtATimeByACrowdedTarget) {
  pass_checks(2, true);
  EXPECT_EQ(load.calls, mark + 1);
}

}  // namespace
}  // namespace xipc::test
