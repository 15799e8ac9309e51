// The API for another event loop, under a plain poll().

#include <gtest/gtest.h>

#include <thread>

#include "libxipc/tests/support/poll_host.hh"
#include "libxipc/tests/support/sample_target.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;

bool is_readable(const GuestLoop& loop, std::chrono::milliseconds patience = 0ms) {
  pollfd polled{loop.descriptor(), POLLIN, 0};
  return ::poll(&polled, 1, static_cast<int>(patience.count())) == 1;
}

class InAnotherLoop : public testing::TestWithParam<std::string> {
 protected:
  InAnotherLoop() {
    host.await_ready(server);
    host.await_ready(router);
  }

  bool record(std::uint32_t number, Bytes padding = {}) {
    return method.try_call(pack(sample::RecordArgs{number, padding}), [this](const Outcome& end) {
      EXPECT_EQ(end.error, nullptr);
      ++completed;
    });
  }

  void settle() {
    ASSERT_TRUE(host.run_until([this] { return router.pending_calls() == 0; }));
  }

  PollHost host;
  Router server{host.far.context(), "sample", host.options(GetParam())};
  SampleTarget target{server};
  Router router{host.near.context(), "caller", host.options()};
  sample::Client client{router, "sample"};
  RemoteMethod method{router, "sample", sample::RecordMethod::name};
  std::uint32_t completed = 0;
};

INSTANTIATE_TEST_SUITE_P(Router, InAnotherLoop, testing::ValuesIn(every_family()),
                         [](const auto& about) { return about.param; });

TEST_P(InAnotherLoop, RawCallsKeepTheirOrderWithAClientsAndAreCounted) {
  ASSERT_TRUE(record(1));
  client.record({.number = 2}, [](const Result<void>& done) { EXPECT_TRUE(done); });
  ASSERT_TRUE(record(3));
  EXPECT_EQ(router.pending_calls(), 3);
  settle();
  EXPECT_EQ(target.seen, (std::vector<std::uint32_t>{1, 2, 3}));
  EXPECT_EQ(completed, 2);
  EXPECT_EQ(client.family(), GetParam());
}

TEST_P(InAnotherLoop, AFullQueueRefusesARawCallAndEveryOtherCompletes) {
  const std::vector<std::uint8_t> padding(100'000);
  std::uint32_t accepted = 0;
  for (int round = 0; round < 2; ++round) {
    while (record(accepted, padding)) ++accepted;
    settle();
  }
  EXPECT_GT(accepted * padding.size(), Limits{}.max_queued_bytes);
  EXPECT_EQ(completed, accepted);
  EXPECT_EQ(target.seen.size(), accepted);
}

TEST_P(InAnotherLoop, ACallsTimeoutIsTheNextDeadline) {
  std::optional<ErrorCode> code;
  client.hold({1}, [&code](const Result<sample::HoldReply>& end) { code = end.error().code; },
              {.timeout = 20ms});
  EXPECT_LE(host.near.next_deadline().value(), PollHost::Clock::now() + 20ms);
  ASSERT_TRUE(host.run_until([&code] { return code.has_value(); }));
  EXPECT_EQ(code, ErrorCode::timed_out);
}

TEST_P(InAnotherLoop, AStepReturnsUnderAFloodOfSlowCalls) {
  std::size_t handled = 0;
  const auto slow = serve(server, "test/0.1/slow", [&handled](ArgsView, RawResponder responder) {
    std::this_thread::sleep_for(1ms);
    ++handled;
    responder.reply(Args());
  });
  host.await_ready(server);
  for (int i = 0; i < 100; ++i) client.call("test/0.1/slow", Args(), [](const Result<Args>&) {});

  std::size_t most_in_a_step = 0;
  std::size_t before = 0;
  ASSERT_TRUE(host.run_until([&] {
    most_in_a_step = std::max(most_in_a_step, handled - std::exchange(before, handled));
    return router.pending_calls() == 0;
  }));
  EXPECT_EQ(handled, 100);
  EXPECT_EQ(most_in_a_step, 1);
}

TEST_P(InAnotherLoop, HeldWritesLeaveOnceInAnIntervalOrWhenReleased) {
  host.near.hold_writes(1h);
  ASSERT_TRUE(record(1));
  host.near.release_writes();
  settle();

  // The first write of an interval need not wait.
  host.near.hold_writes(50ms);
  ASSERT_TRUE(record(2));
  settle();
  host.near.hold_writes(1h);
  ASSERT_TRUE(record(3));
  ASSERT_TRUE(record(4));
  for (int i = 0; i < 10; ++i) host.near.step();
  EXPECT_TRUE(host.near.has_held_writes());
  EXPECT_NE(router.unsent_bytes(), 0);

  host.near.hold_writes(50ms);
  settle();
  host.near.hold_writes(1h);
  ASSERT_TRUE(record(5));
  host.near.release_writes();
  settle();
  EXPECT_EQ(target.seen, (std::vector<std::uint32_t>{1, 2, 3, 4, 5}));
}

TEST_P(InAnotherLoop, AQuietRouterLetsTheHostSleepThroughSeveralTicks) {
  ASSERT_TRUE(record(1));
  ASSERT_TRUE(host.run_until([this] {
    return completed == 1 && host.near.next_deadline() > PollHost::Clock::now() + 5s;
  }));
  EXPECT_FALSE(is_readable(host.near));

  // A call that waits needs its ticks again.
  client.hold({1}, [](const Result<sample::HoldReply>&) {});
  ASSERT_TRUE(host.run_until([this] {
    return !target.held.empty() && host.near.next_deadline() > PollHost::Clock::now();
  }));
  EXPECT_LE(host.near.next_deadline().value(), PollHost::Clock::now() + 1s);
}

TEST_P(InAnotherLoop, AnExceptionLeavesTheStepAndLosesNoReply) {
  client.ping([](const Result<void>&) { throw std::out_of_range("from a callback"); });
  ASSERT_TRUE(record(1));
  EXPECT_THROW(std::ignore = host.run_until([] { return false; }), std::out_of_range);
  settle();
  EXPECT_EQ(completed, 1);
}

TEST(GuestLoop, HasNothingToDoWithoutARouter) {
  GuestLoop loop;
  loop.step();
  EXPECT_EQ(loop.next_deadline(), std::nullopt);
  EXPECT_FALSE(is_readable(loop));
}

TEST(GuestLoop, IsWokenByAnotherThreadAndRefusesAStepInsideAStep) {
  GuestLoop loop;
  const EventLoop posts(loop.context());
  const std::jthread other([&] { posts.post([&loop] { loop.step(); }); });
  ASSERT_TRUE(is_readable(loop, 30s));
  EXPECT_THROW(loop.step(), std::logic_error);
  loop.step();
  EXPECT_FALSE(is_readable(loop));
}

TEST(GuestLoop, ReturnsThoughTasksPostTasksWithoutEnd) {
  GuestLoop loop;
  const std::function<void()> again = [&] { EventLoop(loop.context()).post(again); };
  again();
  loop.step();
  EXPECT_LE(loop.next_deadline().value(), PollHost::Clock::now());
}

TEST(GuestLoop, MayGoBeforeItsRouter) {
  const PollHost host;
  auto loop = std::make_unique<GuestLoop>();
  Router router(loop->context(), "orphan", host.options());
  RemoteMethod method(router, "sample", sample::PingMethod::name);
  loop->step();
  loop.reset();
  EXPECT_FALSE(method.try_call({}, [](const Outcome&) { FAIL(); }));
}

}  // namespace
}  // namespace xipc::test
