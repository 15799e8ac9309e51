// Methods that come and go while the target runs.

#include <ctime>

#include "libxipc/tests/load/props.hh"
#include "libxipc/tests/support/heap.hh"

namespace xipc::test {
namespace {

Subscription offer(Router& router, const std::string& method) {
  return serve(router, method,
               [](const ArgsView& args, RawResponder responder) { responder.reply(args); });
}

std::string numbered(int number) { return "extra/0.1/method" + std::to_string(number); }

/// A target that has offered a new method, which the finder resolves. The finder's answer, with the
/// method's key, has yet to reach the target.
class ANewMethod : public testing::TestWithParam<std::string> {
 protected:
  static constexpr const char* name = "sample/0.1/fresh";

  ANewMethod() {
    world.await([&](auto done) { client.record({.number = 0}, done); }).value();
    finder.stall();
    method = serve(server.router, name, [this](const ArgsView& args, RawResponder responder) {
      server.target.seen.push_back(1);
      responder.reply(args);
    });
    const Xrl question{"finder", "finder/0.2/resolve_xrl",
                       Args().add("xrl", std::string("finder://sample/") + name)};
    run_until(world, [&] {
      return world.await<Args>([&](auto done) { caller.call(question, done); }).ok();
    });
  }

  /// Gives calls the time to reach the target before the key does.
  void let_the_key_arrive() {
    std::ignore = world.run_until([this] { return !codes.empty(); }, 50ms);
    finder.resume();
  }

  auto noting() {
    return [this](const Result<Args>& reply) { codes.push_back(code_of(reply)); };
  }

  World world;
  FinderRelay finder{world};
  SampleProcess server{world, finder.through(world.options(GetParam()))};
  Subscription method;
  Router caller{world.io(), "caller", world.options()};
  sample::Client client{caller, "sample"};
  std::vector<int> codes;
};

INSTANTIATE_TEST_SUITE_P(Load, ANewMethod, testing::ValuesIn(every_family()), family_name);

TEST_P(ANewMethod, CanBeCalledAsSoonAsItResolvesAndKeepsItsPlaceInTheOrder) {
  client.call(name, {}, noting());
  client.call("sample/0.1/record", record_args(2), noting());
  let_the_key_arrive();
  run_until(world, [&] { return codes.size() == 2; });
  EXPECT_THAT(codes, ElementsAre(100, 100));
  EXPECT_THAT(server.target.seen, ElementsAre(0, 1, 2));
}

TEST_P(ANewMethod, StillRefusesAWrongKey) {
  Xrl wrong = resolve_sample(world, "fresh", GetParam());
  wrong.method += "0";
  caller.call(wrong, noting());
  let_the_key_arrive();
  run_until(world, [&] { return !codes.empty(); });
  EXPECT_THAT(codes, ElementsAre(202));
  EXPECT_THAT(server.target.seen, ElementsAre(0));
}

TEST(AWithdrawnMethod, CostsItsCallerNoOtherResolution) {
  Scene scene("unix");
  Subscription method = offer(scene.server->router, numbered(0));
  scene.world.await_ready(scene.server->router);
  FinderRelay finder(scene.world);
  const Limits quick_ticks{.frame_timeout = 200ms};
  Router caller(scene.world.io(), "other_caller", finder.through(scene.options(quick_ticks)));
  sample::Client client(caller, "sample");
  const auto call_the_method = [&] {
    return code_of(scene.world.await<Args>([&](auto done) { client.call(numbered(0), {}, done); }));
  };
  scene.ping(client).value();
  ASSERT_EQ(call_the_method(), 100);

  finder.stall();
  method.cancel();
  ASSERT_EQ(call_the_method(), 202);
  const auto end = std::chrono::steady_clock::now() + 3 * quick_ticks.tick_period();
  while (std::chrono::steady_clock::now() < end) ASSERT_TRUE(scene.ping(client));
}

/// Work that is linear costs about what the setting up did, on any machine.
TEST(WithdrawingManyMethods, CostsACallerNoMoreThanOfferingAndCallingThemDid) {
  constexpr int count = 4000;
  Scene scene("unix");
  Router& server = scene.server->router;
  bool is_alive = false;
  const Subscription watch = scene.router.watch_class(
      "sample", [&is_alive](const TargetEvent& event) { is_alive = event.is_birth; });
  scene.run_until([&] { return is_alive; });

  const std::clock_t start = std::clock();
  std::vector<Subscription> methods;
  for (int i = 0; i < count; ++i) methods.push_back(offer(server, numbered(i)));
  scene.world.await_ready(server);
  int answered = 0;
  for (int i = 0; i < count; ++i) {
    scene.client.call(numbered(i), {},
                      [&answered](const Result<ArgsView>& reply) { answered += reply ? 1 : 0; });
  }
  scene.run_until([&] { return answered == count; });

  const std::clock_t middle = std::clock();
  methods.clear();
  scene.world.await_ready(server);
  // The death reaches the caller after the news of each method.
  server.set_enabled(false);
  scene.run_until([&] { return !is_alive; });
  EXPECT_LT(std::clock() - middle, 3 * (middle - start));
}

/// How much the heap grows over a thousand rounds of offering, calling and withdrawing a method.
std::int64_t cost_of_churn(const std::function<std::string(int)>& name_in_round) {
  Scene scene("unix");
  Router& server = scene.server->router;
  // It keeps the connection open, with whatever that remembers.
  scene.ping().value();
  int round = 0;
  const auto churn = [&](int rounds) {
    for (; rounds > 0; --rounds) {
      const std::string name = name_in_round(++round);
      Subscription method = offer(server, name);
      scene.world.await_ready(server);
      // The first try may have the key of the round before.
      scene.run_until([&] {
        return scene.world.await<Args>([&](auto done) { scene.client.call(name, {}, done); }).ok();
      });
      method.cancel();
      scene.world.await_ready(server);
    }
  };
  churn(100);
  const HeapMeter heap;
  churn(1000);
  return heap.growth();
}

constexpr std::int64_t little_memory_for_methods = 30'000;

TEST(OfferingAndWithdrawing, OneMethodAgainAndAgainKeepsMemoryFlat) {
  EXPECT_LT(cost_of_churn([](int /*round*/) { return numbered(0); }), little_memory_for_methods);
}

TEST(OfferingAndWithdrawing, EverNewMethodsKeepsMemoryFlat) {
  EXPECT_LT(cost_of_churn(numbered), little_memory_for_methods);
}

}  // namespace
}  // namespace xipc::test
