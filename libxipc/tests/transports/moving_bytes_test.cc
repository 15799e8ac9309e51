// How a transport carries bytes, and how its owner sleeps.

#include <random>
#include <thread>

#include "libxipc/tests/transports/transport_suite.hh"

namespace xipc::transport_test {
namespace {

/// Runs `work` on another thread, and makes what it throws a failure of the test.
std::jthread alongside(std::function<void()> work) {
  return std::jthread([work = std::move(work)] { EXPECT_NO_THROW(work()); });
}

void spin_for(std::chrono::nanoseconds gap) {
  const auto end = std::chrono::steady_clock::now() + gap;
  while (std::chrono::steady_clock::now() < end) {
  }
}

TEST_P(TransportSuite, CarriesEverySizeBothWays) {
  Connection ends = connected();
  std::vector<std::size_t> sizes{0, 1, 2, 3, flood().size()};
  for (std::size_t power = 64; power <= 1 << 20; power *= 2) {
    sizes.insert(sizes.end(), {power - 1, power, power + 1});
  }
  const auto echo = alongside([&] {
    for (const std::size_t size : sizes) ends.target.send(ends.target.receive(size));
  });
  for (const std::size_t size : sizes) {
    const std::string_view bytes = std::string_view(flood()).substr(flood().size() - size);
    ends.caller.send(bytes);
    EXPECT_TRUE(ends.caller.receive(size) == bytes) << size << " bytes";
  }
}

TEST_P(TransportSuite, MovingNoBytesEndsNothing) {
  auto [caller, target] = connected();
  EXPECT_FALSE(caller->write({}).ended);
  caller.send("after");
  target.wait({.read = true});
  EXPECT_FALSE(target->read({}).ended);
  EXPECT_EQ(target.receive(5), "after");
}

TEST_P(TransportSuite, KeepsOrderWhileBothEndsWriteAndReadInRandomPieces) {
  Connection ends = connected();
  const std::string_view bytes = std::string_view(flood()).substr(0, 2 << 20);
  const auto exchange = [&](Endpoint& end, unsigned seed) {
    std::minstd_rand random(seed);
    const auto piece = [&] { return 1 + random() % (std::size_t{1} << random() % 17); };
    std::string got;
    for (std::size_t sent = 0; sent < bytes.size() || got.size() < bytes.size();) {
      const std::size_t wrote = end.fill(bytes.substr(sent, piece()));
      sent += wrote;
      const Transfer read = end.read_some(got, piece());
      ASSERT_FALSE(read.ended);
      if (wrote + read.bytes == 0) end.wait({.read = true, .write = sent < bytes.size()});
    }
    EXPECT_TRUE(got == bytes);
  };
  const auto other = alongside([&] { exchange(ends.target, 1); });
  exchange(ends.caller, 2);
}

TEST_P(TransportSuite, HoldsAWriterBackUntilASlowReaderCatchesUp) {
  Connection ends = connected();
  const std::size_t held = ends.caller.fill(flood());
  ASSERT_GT(held, 0U);
  ASSERT_LT(held, flood().size());

  const std::string_view all = std::string_view(flood()).substr(0, held + 300'000);
  const auto writer = alongside([&] { ends.caller.send(all.substr(held)); });
  std::string got;
  while (got.size() < all.size()) {
    got += ends.target.receive(std::min<std::size_t>(997, all.size() - got.size()));
  }
  EXPECT_TRUE(got == all);
}

TEST_P(TransportSuite, AFullDirectionLeavesTheOtherFree) {
  auto [caller, target] = connected();
  caller.fill(flood());
  target.send("reply");
  EXPECT_EQ(caller.receive(5), "reply");
}

TEST_P(TransportSuite, DoesNotSleepOnBytesThatAreLeftUnread) {
  auto [caller, target] = connected();
  caller.send("abc");
  EXPECT_EQ(target.receive(1), "a");
  EXPECT_TRUE(target.sleep({.read = true}, patience));
  EXPECT_EQ(target.receive(1), "b");
  EXPECT_TRUE(target.sleep({.read = true}, patience));
  EXPECT_EQ(target.receive(1), "c");
}

TEST_P(TransportSuite, AnIdleChannelLetsItsOwnerSleep) {
  auto [caller, target] = connected();
  EXPECT_TRUE(target.comes_to_rest({.read = true}));
  caller.send("ping");
  EXPECT_EQ(target.receive(4), "ping");
  EXPECT_TRUE(target.comes_to_rest({.read = true}));
  EXPECT_TRUE(caller.comes_to_rest({.read = true}));
  EXPECT_TRUE(caller.sleep({.write = true}, patience));
}

TEST_P(TransportSuite, ABlockedWriterSleepsThoughItHasBytesToRead) {
  auto [caller, target] = connected();
  target.send("unread");
  // TCP may find more room a few times, as its buffers grow.
  bool rested = false;
  for (int round = 0; round < 100 && !rested; ++round) {
    caller.fill(flood());
    rested = caller.comes_to_rest({.write = true});
  }
  EXPECT_TRUE(rested);
}

TEST_P(TransportSuite, LosesNoWakeUpWhenBytesArriveAsItsOwnerFallsAsleep) {
  constexpr int rounds = 3000;
  Connection ends = connected();
  // Each end polls and pauses for about as long as going to sleep takes, so the two often cross.
  const auto play = [](Endpoint& end, unsigned seed) {
    std::minstd_rand random(seed);
    for (int round = 0; round < rounds; ++round) {
      std::string got;
      for (auto polls = random() % 32; polls > 0 && got.empty(); --polls) end.read_some(got, 1);
      if (got.empty()) got = end.receive(1);
      ASSERT_EQ(got, "!");
      spin_for(std::chrono::nanoseconds(random() % 8000));
      end.send(got);
    }
  };
  ends.caller.send("!");
  const auto other = alongside([&] { play(ends.target, 1); });
  play(ends.caller, 2);
}

}  // namespace
}  // namespace xipc::transport_test
