// What many callers may cost one target, and who pays at the bound.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <deque>

#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {
namespace {

class ManyCallers : public testing::Test, public FakeNetwork {
 protected:
  static constexpr std::size_t limit = 4 << 20;

  struct Guest {
    explicit Guest(FakeNetwork& net)
        : session(net.context, std::make_unique<FakeChannel>(wire, wire.to_target, wire.to_caller),
                  "fake", net.dispatcher) {}

    Connection wire;
    TargetSession session;
  };

  ManyCallers() { limits.max_buffered_bytes = limit; }

  Guest& connect(std::string_view xrl, std::uint32_t calls, std::size_t padding, bool reads) {
    Guest& guest = guests.emplace_back(*this);
    if (!reads) guest.wire.to_caller.may_write = 100;
    for (std::uint32_t i = 1; i <= calls; ++i) {
      guest.wire.to_target.bytes += request(i, xrl, numbered(i, padding));
    }
    serve_all();
    return guest;
  }

  void serve_all() {
    for (bool busy = true; std::exchange(busy, false);) {
      for (Guest& guest : guests) busy |= !guest.session.is_closed() && guest.session.service();
    }
  }

  void tick(int times) {
    for (; times > 0; --times) {
      context->budget.tick();
      serve_all();
    }
  }

  void answer_all(std::size_t padding) {
    const Args values = numbered(0, padding);
    for (HeldCall& call : std::exchange(held, {})) {
      call.responder.reply(values.view());
      most_buffered = std::max(most_buffered, context->budget.buffered());
    }
  }

  std::vector<Frame> wake(Guest& guest) {
    guest.wire.to_caller.may_write = unlimited;
    serve_all();
    return take_frames(guest.wire.to_caller.bytes);
  }

  std::deque<Guest> guests;
  std::size_t most_buffered = 0;
};

TEST_F(ManyCallers, EachHoldHalfOfWhatIsLeftAndOneAtTheLeast) {
  limits.max_held_calls = 16;
  for (const std::size_t total : {8, 12, 14, 15, 16, 17}) {
    connect(hold_xrl, 20, 0, true);
    EXPECT_EQ(held.size(), total);
  }
  while (!held.empty()) {
    answer_all(0);
    serve_all();
  }
  for (Guest& guest : guests) EXPECT_EQ(wake(guest).size(), 20);
}

TEST_F(ManyCallers, AreWokenWhenAnotherLetsGo) {
  limits.max_held_calls = 16;
  Guest& first = connect(hold_xrl, 8, 0, true);
  bool is_woken = false;
  connect(hold_xrl, 8, 0, true).session.set_driver([&is_woken] { is_woken = true; });
  first.session.close(transport_failed("gone"));
  EXPECT_TRUE(std::exchange(is_woken, false));
  guests.back().session.abandon();
}

TEST_F(ManyCallers, ThatDoNotReadStayNearTheLimitWhileAnHonestOneIsServed) {
  for (int i = 0; i < 40; ++i) {
    connect(echo_xrl, 250, 10'000, false);
    tick(1);
    EXPECT_LT(context->budget.buffered(), limit + (1 << 20));
  }
  EXPECT_EQ(wake(connect(echo_xrl, 250, 10'000, true)).size(), 250);
  EXPECT_EQ(logged("max_buffered_bytes"), 1);
}

TEST_F(ManyCallers, TheLargestThatHasStalledPaysAndReadsWhy) {
  Guest& small = connect(hold_xrl, 10, 0, false);
  Guest& large = connect(hold_xrl, 500, 0, false);
  answer_all(10'000);
  tick(2);
  EXPECT_TRUE(large.session.is_open());
  tick(1);
  EXPECT_LT(context->budget.buffered(), 300'000);
  EXPECT_EQ(wake(small).size(), 10);

  const auto frames = wake(large);
  EXPECT_EQ(frames.back().seqno, 0);
  EXPECT_THAT(frames.back().note, testing::HasSubstr("max_buffered_bytes"));
  EXPECT_TRUE(large.wire.to_caller.bytes.empty() && large.wire.to_caller.ended);
}

TEST_F(ManyCallers, OneThatReadsSlowlyGetsEveryReplyFarPastTheLimit) {
  Guest& slow = connect(hold_xrl, 100, 0, false);
  for (int round = 0; round < 10; ++round) {
    slow.wire.to_caller.may_write = 1000;
    for (int i = 0; i < 10; ++i)
      held.at((10 * round) + i).responder.reply(numbered(0, 400'000).view());
    tick(1);
  }
  EXPECT_GT(context->budget.buffered(), 9 * limit);
  EXPECT_EQ(wake(slow).size(), 100);
}

TEST_F(ManyCallers, OneThatPausesIsNotBlamedForRepliesThatAnotherReads) {
  Guest& pausing = connect(hold_xrl, 60, 0, false);
  answer_all(100'000);
  EXPECT_EQ(wake(connect(echo_xrl, 200, 100'000, true)).size(), 200);
  EXPECT_EQ(wake(pausing).size(), 60);
}

TEST_F(ManyCallers, RepliesThatNobodyReadsStopAtThreeAndAHalfTimesTheLimitWithinOneTurn) {
  for (int i = 0; i < 4; ++i) connect(hold_xrl, 200, 0, false);
  answer_all(100'000);
  EXPECT_LT(most_buffered, 7 * limit / 2);
}

TEST_F(ManyCallers, LargeRequestsTakeTurnsAndThoseThatStallAreDropped) {
  const std::string frame = request(1, echo_xrl, numbered(1, 1'500'000));
  for (int i = 0; i < 6; ++i) {
    guests.emplace_back(*this).wire.to_target.bytes = frame.substr(0, frame.size() - 1);
    serve_all();
  }
  EXPECT_LT(context->budget.buffered(), limit + (2 * frame.size()));
  Guest& honest = connect(echo_xrl, 1, 1'500'000, true);
  EXPECT_TRUE(delivered.empty());
  tick(40);
  EXPECT_EQ(wake(honest).size(), 1);
}

}  // namespace
}  // namespace xipc::test
