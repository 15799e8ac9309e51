// A call that nobody waits for any more frees its room at both ends.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {
namespace {

class GivingUp : public testing::Test, public FakeNetwork {
 protected:
  std::uint32_t hold() {
    target();
    const std::uint32_t seqno = call(hold_xrl, numbered(1, 100));
    settle();
    held.back().responder.on_given_up([this] { ++told; });
    return seqno;
  }

  int told = 0;
};

TEST_F(GivingUp, FreesBothEndsAndTellsTheHandlerOnce) {
  const std::uint32_t seqno = hold();
  EXPECT_FALSE(held[0].responder.is_given_up());
  caller().give_up(seqno);
  EXPECT_EQ(caller().load().calls, 0);
  settle();
  EXPECT_TRUE(held[0].responder.is_given_up() && held[0].responder.is_connected());
  EXPECT_EQ(context->budget.held(), Load{});
  EXPECT_EQ(caller().counters().queued(), 0);

  release();
  wire.cut(ECONNRESET);
  settle();
  EXPECT_EQ(told, 1);
  EXPECT_TRUE(results.empty() && log.empty());
}

TEST_F(GivingUp, BeforeTheTargetHasAgreedIsToldWhenItHas) {
  target();
  caller().give_up(call(hold_xrl));
  settle();
  EXPECT_TRUE(held.at(0).responder.is_given_up());
}

TEST_F(GivingUp, MayCrossTheReply) {
  const std::uint32_t seqno = hold();
  release();
  caller().give_up(seqno);
  call(echo_xrl);
  settle();
  EXPECT_EQ(told, 0);
  EXPECT_EQ(results.size(), 1);
  EXPECT_TRUE(caller().is_open());
}

TEST_F(GivingUp, IsWhatTheEndOfAConnectionDoes) {
  hold();
  wire.cut(ECONNRESET);
  settle();
  EXPECT_EQ(told, 1);
  EXPECT_TRUE(held[0].responder.is_given_up() && !held[0].responder.is_connected());

  held[0].responder.on_given_up([this] { ++told; });
  EXPECT_EQ(told, 1);
  settle();
  EXPECT_EQ(told, 2);
}

TEST_F(GivingUp, IsNotToldToAHandlerThatHasAnsweredMeanwhile) {
  caller().give_up(hold());
  caller().service();
  target().service();
  release();
  settle();
  EXPECT_EQ(told, 0);
}

TEST_F(GivingUp, FreesACallbackThatOwnsItsResponderWhenTheRouterGoes) {
  hold();
  auto owned = std::make_shared<RawResponder>(std::move(held[0].responder));
  const std::weak_ptr<RawResponder> witness = owned;
  owned->on_given_up([owned] { ADD_FAILURE() << "it ran"; });
  owned.reset();
  context->tasks.close();
  target().abandon();
  EXPECT_TRUE(witness.expired());
}

TEST_F(GivingUp, SendsNothingToATargetThatHasNotAgreedAndIgnoresItsLateReply) {
  const std::uint32_t seqno = call(hold_xrl);
  settle();
  caller().give_up(seqno);
  settle();
  EXPECT_EQ(take_frames(wire.to_target.bytes).size(), 1);
  EXPECT_EQ(caller().load(), Load{});
  wire.to_caller.bytes = response(seqno);
  settle();
  EXPECT_TRUE(results.empty() && caller().is_open());
}

TEST_F(GivingUp, WithoutEndCostsSuchATargetItsConnection) {
  limits.max_waiting_calls = 10;
  for (int i = 0; i < 10; ++i) caller().give_up(call(hold_xrl));
  pass(std::chrono::seconds(1));
  EXPECT_EQ(logged("max_waiting_calls"), 1);
  EXPECT_TRUE(caller().is_closed());
}

TEST_F(GivingUp, IsHeardBehindACallThatWaitsForTheBudget) {
  limits.max_held_calls = 4;
  const std::array polls{hold(), hold()};
  call(echo_xrl);
  call(echo_xrl);
  for (const std::uint32_t seqno : polls) caller().give_up(seqno);
  pass(std::chrono::seconds(1));
  EXPECT_EQ(told, 2);
  EXPECT_EQ(results.size(), 2);
}

TEST_F(GivingUp, ThatAPausedTargetCannotHearEndsTheConnectionOnceNoCallIsWanted) {
  limits.max_held_calls = 2;
  limits.max_queued_bytes = 1000;
  const std::uint32_t poll = hold();
  wire.to_target.may_write = 500;
  const std::uint32_t next = call(echo_xrl, numbered(2, 1000));
  caller().give_up(poll);
  pass(std::chrono::seconds(10));
  EXPECT_TRUE(caller().is_open());
  caller().give_up(next);
  pass(std::chrono::seconds(3));
  EXPECT_TRUE(caller().is_closed());
}

TEST_F(GivingUp, DoesNotLetHandlersKeepCallsWithoutEnd) {
  limits.max_held_calls = 10;
  for (int i = 0; i < 10; ++i) {
    caller().give_up(hold());
    settle();
  }
  call(hold_xrl);
  call(echo_xrl);
  settle();
  EXPECT_THAT(results.at(0).error().note, testing::HasSubstr("max_held_calls"));
  EXPECT_TRUE(results.at(1));

  release();
  hold();
  EXPECT_EQ(held.size(), 10);
  wire.cut(ECONNRESET);
  settle();
  EXPECT_EQ(context->abandoned.calls, 10);
  held.clear();
  EXPECT_EQ(context->abandoned, Load{});
}

TEST_F(GivingUp, IsNonsenseFromACallerThatHasNotGreeted) {
  target();
  wire.to_target.bytes =
      request(1, hold_xrl) + header_bytes({.type = FrameType::give_up, .seqno = 1});
  settle();
  EXPECT_EQ(logged("not a request"), 1);
}

TEST_F(GivingUp, LeavesTheTwinOfACallAlone) {
  target();
  wire.to_target.bytes = request(nth_seqno(1), hold_xrl) + request(nth_seqno(1), hold_xrl) +
                         header_bytes({.type = FrameType::give_up, .seqno = nth_seqno(1)});
  settle();
  EXPECT_EQ(context->budget.held().calls, 1);
  EXPECT_FALSE(held.at(1).responder.is_given_up());
  held.clear();
  settle();
  EXPECT_EQ(context->budget.held(), Load{});
}

}  // namespace
}  // namespace xipc::test
