#include "libxipc/transports/in_process.hh"

#include <gtest/gtest.h>

#include <thread>

#include "libxipc/tests/transports/surroundings.hh"

namespace xipc::transport_test {
namespace {

TEST(InProcess, IsReachedByEveryRouterOfThisProcessAndOfNoOther) {
  const auto listener = make_in_process_family()->listen({}).value();
  const std::string address = listener->address();
  const auto family = make_in_process_family();
  EXPECT_TRUE(family->can_reach(address));
  EXPECT_FALSE(family->can_reach(address + "0"));
  EXPECT_EQ(in_child([&] { return family->can_reach(address) ? "yes" : "no"; }), "no");
}

TEST(InProcess, AListenerIsWokenForACallerThatCameBeforeItsWaker) {
  const auto family = make_in_process_family();
  const auto listener = family->listen({}).value();
  const auto caller = family->dial(listener->address()).value();
  int wake_ups = 0;
  listener->set_waker([&] { ++wake_ups; });
  EXPECT_EQ(wake_ups, 1);
}

TEST(InProcess, NeverCallsTheWakerOfADestroyedEnd) {
  const auto family = make_in_process_family();
  const auto listener = family->listen({}).value();
  for (int round = 0; round < 500; ++round) {
    auto caller = family->dial(listener->address()).value();
    auto target = listener->accept().value();
    bool destroyed = false;
    target->set_waker([&] { EXPECT_FALSE(destroyed); });
    ASSERT_FALSE(target->prepare_to_sleep({.read = true}).ready);
    const std::jthread other([&] {
      caller->write(bytes_of("x"));
      caller.reset();
    });
    target.reset();
    destroyed = true;
  }
}

TEST(InProcess, CallersMayRaceAListenersDestruction) {
  const auto family = make_in_process_family();
  for (int round = 0; round < 200; ++round) {
    auto listener = family->listen({}).value();
    Result<std::unique_ptr<Channel>> caller;
    std::thread other([&, address = listener->address()] { caller = family->dial(address); });
    listener.reset();
    other.join();
    EXPECT_TRUE(!caller || (*caller)->peer_gone());
  }
}

}  // namespace
}  // namespace xipc::transport_test
