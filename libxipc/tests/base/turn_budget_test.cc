// How much a session does in one turn, by a clock that the handlers advance.

#include <gtest/gtest.h>

#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;

TurnBudget::Time fake_time;
std::size_t readings = 0;

class Turns : public testing::Test {
 protected:
  /// A method whose handler takes `cost`, as that is at the time of each call.
  std::string offer(const std::string& name, const Duration& cost) {
    return network.offer(name, [&cost](const ArgsView&, RawResponder responder) {
      fake_time += cost;
      responder.reply(Args());
    });
  }

  void send(std::size_t count, const std::string& xrl) {
    for (; count > 0; --count) network.wire.to_target.bytes += request(++seqno, xrl);
  }

  /// Returns the longest turn.
  Duration serve_all() {
    Duration longest{};
    do {
      const auto start = fake_time;
      target.service({start, [] { return ++readings, fake_time; }});
      longest = std::max<Duration>(longest, fake_time - start);
      replies_by_turn.push_back(take_frames(network.wire.to_caller.bytes).size());
    } while (target.has_work() || !network.wire.to_target.bytes.empty());
    EXPECT_EQ(target.counters().answered, seqno);
    return longest;
  }

  FakeNetwork network;
  TargetSession& target = network.target();
  std::uint32_t seqno = 0;
  std::vector<std::size_t> replies_by_turn;
  const Duration quick = 50ns;
  const Duration slow = 15ms;
};

TEST_F(Turns, EndOnTimeWhateverAHandlerCosts) {
  for (const Duration cost : {1us, 5us, 20us, 100us}) {
    send(2000, offer("costs" + std::to_string(cost.count()), cost));
    EXPECT_LE(serve_all(), 2 * TurnBudget::turn) << cost.count();
  }
}

TEST_F(Turns, LetEachSlowReplyLeaveAsItIsReady) {
  send(5, offer("slow", slow));
  EXPECT_EQ(serve_all(), slow);
  EXPECT_EQ(replies_by_turn, std::vector<std::size_t>(5, 1));
}

TEST_F(Turns, SeldomReadTheClockForQuickCalls) {
  send(3200, offer("quick", quick));
  readings = 0;
  serve_all();
  EXPECT_LE(readings, 110);
}

TEST_F(Turns, NoticeASlowMethodAmongQuickOnes) {
  const std::string quick_xrl = offer("quick", quick);
  const std::string slow_xrl = offer("slow", slow);
  for (int i = 0; i < 3; ++i) {
    send(1000, quick_xrl);
    send(10, slow_xrl);
  }
  EXPECT_LT(serve_all(), 2 * slow);
}

TEST_F(Turns, AdaptWhenAQuickMethodTurnsSlow) {
  Duration cost = quick;
  const std::string xrl = offer("changing", cost);
  send(1000, xrl);
  serve_all();
  cost = slow;
  send(100, xrl);
  EXPECT_LE(serve_all(), TurnBudget::full_weight * slow);
  send(100, xrl);
  EXPECT_EQ(serve_all(), slow);
}

TEST_F(Turns, BoundACallersCallbacksToo) {
  std::size_t completed = 0;
  for (int i = 0; i < 10; ++i) {
    network.caller().call(RequestPrefix(FakeNetwork::echo_xrl), {}, [&](const Outcome&) {
      fake_time += slow;
      ++completed;
    });
  }
  network.caller().service();
  target.service();
  network.caller().service({fake_time, [] { return fake_time; }});
  EXPECT_EQ(completed, 1);
  network.settle();
  EXPECT_EQ(completed, 10);
}

}  // namespace
}  // namespace xipc::test
