#include "libxipc/admission/freshness.hh"

#include <gtest/gtest.h>

namespace xipc {
namespace {

using namespace std::chrono_literals;

constexpr Freshness::Time start(1h);

TEST(Freshness, TheFirstPeerWaitsForTheAnswerButNotForEver) {
  Freshness freshness;
  ASSERT_TRUE(freshness.is_due(start));
  freshness.note_question(start);
  EXPECT_TRUE(freshness.is_worth_waiting(start + 1s));
  EXPECT_FALSE(freshness.is_worth_waiting(start + 3s));
  EXPECT_FALSE(freshness.is_due(start + 1h));
}

TEST(Freshness, InAFloodItAsksOnceASecondAndNobodyWaits) {
  Freshness freshness;
  freshness.note_answer(start);
  int questions = 0;
  for (auto now = start; now <= start + 10s; now += 1ms) {
    const bool is_due = freshness.is_due(now);
    if (is_due) freshness.note_question(now);
    EXPECT_FALSE(freshness.is_worth_waiting(now));
    if (is_due) freshness.note_answer(now);
    questions += is_due ? 1 : 0;
  }
  EXPECT_EQ(questions, 10);
}

TEST(Freshness, AfterAQuietSpellAPeerWaitsForANewAnswerAndThenForNoOther) {
  Freshness freshness;
  freshness.note_answer(start);
  const auto arrival = start + 1min;
  ASSERT_TRUE(freshness.is_due(arrival));
  freshness.note_question(arrival);
  EXPECT_TRUE(freshness.is_worth_waiting(arrival));
  freshness.note_answer(arrival + 1ms);
  EXPECT_FALSE(freshness.is_due(arrival));
  EXPECT_FALSE(freshness.is_worth_waiting(arrival + 1ms));
}

}  // namespace
}  // namespace xipc
