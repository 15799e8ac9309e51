// A call that has expired or been cancelled holds up nothing and costs nothing, and the calls that
// still wait have a ceiling.

#include <cstdlib>
#include <numeric>

#include "libxipc/tests/load/props.hh"
#include "libxipc/tests/support/heap.hh"

namespace xipc::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::Ge;
using testing::Le;

enum class Way { expiry, cancellation };

constexpr auto both_ways = {Way::expiry, Way::cancellation};

/// Makes a call that will get no answer, and runs until it has been given up. A cancellation comes
/// once `is_placed`.
void abandon(
    World& world, Client& client, Way way, const std::string& method, const Args& args,
    const std::function<bool()>& is_placed = [] { return true; }) {
  const auto reply = world.await<Args>([&](auto done) {
    const auto cancel = call_with_token(client, method, args, done,
                                        {.timeout = way == Way::expiry ? 1ms : Duration()});
    run_until(world, is_placed);
    if (way == Way::cancellation) cancel();
  });
  ASSERT_EQ(code_of(reply), way == Way::expiry ? 211 : 230);
}

/// How much the heap grows while a hundred calls, of 3 MB in all, are abandoned one by one.
std::int64_t cost_of_abandoning(World& world, Client& client, Way way, const std::string& method) {
  const Args args = Args().add("text", std::string(30'000, 'x'));
  abandon(world, client, way, method, args);
  const HeapMeter heap;
  for (int i = 0; i < 100; ++i) abandon(world, client, way, method, args);
  return heap.growth();
}

constexpr std::int64_t little_memory = 15'000;

/// A caller that has resolved ping and hold, and whose finder can be stalled.
struct Caller {
  explicit Caller(Scene& scene, const Limits& limits = {})
      : finder(scene.world),
        router(scene.world.io(), "impatient", finder.through(scene.options(limits))),
        client(router, "sample") {
    scene.world.await_ready(router);
    scene.ping(client).value();
    const auto held = scene.world.await<sample::HoldReply>([&](auto done) {
      client.hold({0}, done);
      scene.run_until([&] { return !scene.target().held.empty(); });
      scene.target().release(1);
    });
    held.value();
    scene.target().seen.clear();
  }

  FinderRelay finder;
  Router router;
  sample::Client client;
};

Result<void> shut_down(World& world, Router& router) {
  return world.await([&](auto done) { router.shutdown(done); });
}

class AnAbandonedCall : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Load, AnAbandonedCall, testing::ValuesIn(every_family()), family_name);

TEST_P(AnAbandonedCall, ThatWaitedForAStalledFinderDoesNotHoldUpTheNextAndIsNeverSent) {
  for (const Way way : both_ways) {
    Scene scene(GetParam());
    Caller caller(scene);
    caller.finder.stall();
    std::optional<int> next;
    abandon(scene.world, caller.client, way, "sample/0.1/record", record_args(1), [&] {
      caller.client.ping([&next](const Result<void>& reply) { next = code_of(reply); });
      return true;
    });
    ASSERT_TRUE(scene.world.run_until([&] { return next.has_value(); }, patience));
    EXPECT_EQ(next, 100);

    caller.finder.resume();
    EXPECT_TRUE(scene.world.await([&](auto done) { caller.client.record({.number = 2}, done); }));
    EXPECT_THAT(scene.target().seen, ElementsAre(2));
  }
}

TEST_P(AnAbandonedCall, BehindOneThatCannotBeWrittenIsFreedAtOnceAndNeverSent) {
  for (const Way way : both_ways) {
    Scene scene(GetParam(), {.max_held_calls = 1});
    Caller caller(scene, {.max_queued_bytes = 1});
    int answered = 0;
    const auto count = [&answered](const auto& reply) { answered += reply.ok() ? 1 : 0; };
    caller.client.record({1}, count);
    caller.client.hold({2}, count);
    caller.client.record({3, std::vector<std::uint8_t>(12 << 20)}, count);
    scene.run_until([&] { return !scene.target().held.empty(); });
    // tls may meanwhile make its buffer of two records.
    EXPECT_LT(cost_of_abandoning(scene.world, caller.client, way, "sample/0.1/hold"),
              little_memory + (GetParam() == "tls" ? 35'000 : 0));
    scene.target().release(1);
    scene.run_until([&] { return answered == 3; });
    EXPECT_TRUE(scene.ping(caller.client));
    EXPECT_THAT(scene.target().seen, ElementsAre(1, 2, 3));
  }
}

TEST_P(AnAbandonedCall, ThatTheTargetStillHoldsDoesNotDelayShutdown) {
  for (const Way way : both_ways) {
    Scene scene(GetParam());
    Caller caller(scene);
    abandon(scene.world, caller.client, way, "sample/0.1/hold", hold_args(1),
            [&] { return !scene.target().held.empty(); });
    ASSERT_EQ(code_of(shut_down(scene.world, caller.router)), 100);
  }
}

TEST_P(AnAbandonedCall, EndsAShutdownThatWaitedOnlyForIt) {
  Scene scene(GetParam());
  Caller caller(scene);
  std::optional<int> code;
  caller.client.hold({1},
                     [&code](const Result<sample::HoldReply>& reply) { code = code_of(reply); },
                     {.timeout = 20ms});
  EXPECT_EQ(code_of(shut_down(scene.world, caller.router)), 100);
  EXPECT_EQ(code, 211);
}

TEST(AbandonedCalls, BehindOneThatWaitsForTheFinderAreFreedAtOnceAndGiveBackTheirRoom) {
  for (const Way way : both_ways) {
    Scene scene("unix");
    Caller caller(scene, {.max_queued_calls = 10});
    caller.finder.stall();
    caller.client.record({}, [](const Result<void>&) {});
    EXPECT_LT(cost_of_abandoning(scene.world, caller.client, way, "sample/0.1/echo"),
              little_memory);
    EXPECT_TRUE(caller.client.has_room());
  }
}

TEST(AbandonedCalls, ToAFinderThatHasYetToAppearAreFreedAtOnceAndDoNotDelayShutdown) {
  for (const Way way : both_ways) {
    World world;
    world.stop_finder();
    RouterOptions options = world.options();
    options.limits.max_queued_calls = 10;
    Router router(world.io(), "early", options);
    Client finder(router, "finder");
    EXPECT_LT(cost_of_abandoning(world, finder, way, "finder/0.2/resolve_xrl"), little_memory);
    EXPECT_TRUE(finder.has_room());
    ASSERT_EQ(code_of(shut_down(world, router)), 100);
  }
}

Limits limits_with(const char* variable, const char* value) {
  ::setenv(variable, value, 1);
  const Limits limits = Limits::from_environment();
  ::unsetenv(variable);
  return limits;
}

class WaitingCalls : public testing::TestWithParam<std::string> {
 protected:
  /// `limits` must let twenty calls of 1,000 bytes wait, give or take one.
  static void expect_a_ceiling(Limits limits) {
    constexpr std::uint32_t calls = 100;
    std::vector<int> codes(calls);
    Scene scene(GetParam(), {.max_held_calls = 1});
    const SampleProcess other(scene.world, scene.options(), "other");
    limits.max_queued_calls = limits.max_queued_bytes = 1;
    Caller caller(scene, limits);
    caller.client.hold({0}, [](const Result<sample::HoldReply>&) {});
    for (std::uint32_t i = 0; i < calls; ++i) {
      call_with_token(caller.client, "sample/0.1/record", record_args(i + 1, 1000),
                      [&codes, i](const Result<Args>& reply) { codes[i] = code_of(reply); });
    }
    Client elsewhere(caller.router, "other");
    EXPECT_TRUE(scene.world.await<Args>(
        [&](auto done) { call_with_token(elsewhere, "sample/0.1/ping", {}, done); }));
    ASSERT_TRUE(scene.world.run_until([&] { return codes.back() != 0; }, patience));
    const auto waiting = std::ranges::count(codes, 0);
    EXPECT_THAT(waiting, AllOf(Ge(19), Le(21)));
    EXPECT_THAT(std::vector(codes.begin() + waiting, codes.end()), Each(212));

    scene.run_until([&] {
      scene.target().release(1);
      return std::ranges::count(codes, 100) == waiting;
    });
    std::vector<std::uint32_t> in_order(waiting + 1);
    std::iota(in_order.begin(), in_order.end(), 0);
    EXPECT_EQ(scene.target().seen, in_order);
    EXPECT_TRUE(scene.ping(caller.client));
  }
};

INSTANTIATE_TEST_SUITE_P(Load, WaitingCalls, testing::ValuesIn(every_family()), family_name);

TEST_P(WaitingCalls, PastTheCeilingOnTheirNumberGet212) {
  expect_a_ceiling(limits_with("XIPC_MAX_WAITING_CALLS", "20"));
}

TEST_P(WaitingCalls, PastTheCeilingOnTheirBytesGet212) {
  expect_a_ceiling(limits_with("XIPC_MAX_WAITING_BYTES", "20500"));
}

}  // namespace
}  // namespace xipc::test
