// A restart of the finder changes neither which instance a class means, nor which keys work.

#include "libxipc/tests/load/props.hh"

namespace xipc::test {
namespace {

/// The elder instance reaches the finder through a relay, so that it can be made to come back last.
class TwoInstances : public testing::TestWithParam<std::string> {
 protected:
  TwoInstances() { EXPECT_TRUE(record(client, 0)); }

  Result<void> record(sample::Client& through, std::uint32_t number) {
    return world.await([&](auto done) { through.record({.number = number}, done); });
  }

  /// Returns when all but the elder are back.
  void restart_finder() {
    relay.stall();
    world.stop_finder();
    run_until(world, [&] {
      return younger.router.finder_state() == FinderState::lost &&
             caller.finder_state() == FinderState::lost;
    });
    world.start_finder();
    run_until(world, [&] {
      return younger.router.finder_state() == FinderState::ready &&
             caller.finder_state() == FinderState::ready;
    });
  }

  World world;
  FinderRelay relay{world};
  SampleProcess elder{world, relay.through(world.options(GetParam()))};
  SampleProcess younger{world, world.options(GetParam())};
  Router caller{world.io(), "caller", world.options()};
  sample::Client client{caller, "sample"};
};

INSTANTIATE_TEST_SUITE_P(Load, TwoInstances, testing::ValuesIn(every_family()), family_name);

TEST_P(TwoInstances, KeepTheirAgesThoughTheYoungerIsBackFirst) {
  restart_finder();
  client.hold({1}, [](const Result<sample::HoldReply>&) {});
  Router newcomer(world.io(), "newcomer", world.options());
  world.await_ready(newcomer);
  sample::Client(newcomer, "sample").record({.number = 1}, [](const Result<void>&) {});
  relay.resume();
  run_until(world, [&] { return elder.target.seen.size() + younger.target.seen.size() == 3; });
  EXPECT_THAT(elder.target.seen, ElementsAre(0, 1, 1));
}

TEST_P(TwoInstances, AreLeftAllAtOnceIfTheElderWasDisabledWithNoFinder) {
  relay.stall();
  elder.router.set_enabled(false);
  restart_finder();
  relay.resume();
  client.hold({1}, [](const Result<sample::HoldReply>&) {});
  EXPECT_TRUE(record(client, 2));
  EXPECT_THAT(elder.target.seen, ElementsAre(0));
  EXPECT_THAT(younger.target.seen, ElementsAre(1, 2));
}

TEST(ACallerOfOneMethod, LeavesAnInstanceThatWasDisabledWithNoFinder) {
  Scene scene("unix");
  SampleProcess younger(scene.world, scene.options());
  const auto record = [&] {
    return scene.world.await([&](auto done) { scene.client.record({}, done); }).ok();
  };
  ASSERT_TRUE(record());
  scene.world.stop_finder();
  scene.server->router.set_enabled(false);
  scene.world.start_finder();
  scene.run_until([&] { return !record() || !younger.target.seen.empty(); });
  EXPECT_EQ(younger.target.seen.size(), 1);
}

class AKey : public testing::TestWithParam<std::string> {
 protected:
  static constexpr const char* kept = "extra/0.1/kept";

  AKey() {
    method = offer(kept);
    EXPECT_EQ(call(kept), 100);
  }

  Subscription offer(const std::string& name) {
    return serve(scene.server->router, name,
                 [](ArgsView args, RawResponder responder) { responder.reply(args); });
  }

  int call(const std::string& name) {
    scene.world.await_ready(scene.server->router);
    return code_of(scene.world.await<Args>([&](auto done) { scene.client.call(name, {}, done); }));
  }

  void use_many_methods() {
    for (int i = 0; i < 70; ++i) {
      const std::string name = "extra/0.1/method" + std::to_string(i);
      offer(name).detach();
      ASSERT_EQ(call(name), 100);
    }
  }

  void restart_finder(const std::function<void()>& meanwhile = [] {}) {
    const auto all_are = [this](FinderState state) {
      return scene.server->router.finder_state() == state && scene.router.finder_state() == state;
    };
    scene.world.stop_finder();
    scene.run_until([&] { return all_are(FinderState::lost); });
    meanwhile();
    scene.world.start_finder();
    scene.run_until([&] { return all_are(FinderState::ready); });
  }

  Scene scene{GetParam()};
  Subscription method;
};

INSTANTIATE_TEST_SUITE_P(Load, AKey, testing::ValuesIn(every_family()), family_name);

TEST_P(AKey, OutlivesItsHandlerAndAnyNumberOfFinders) {
  method.cancel();
  method = offer(kept);
  use_many_methods();
  restart_finder();
  restart_finder();
  EXPECT_EQ(call(kept), 100);
}

TEST_P(AKey, ThatItsTargetHasForgottenIsResolvedAgain) {
  restart_finder([this] { method.cancel(); });
  use_many_methods();
  method = offer(kept);
  restart_finder();
  restart_finder();
  EXPECT_EQ(call(kept), 100);
}

}  // namespace
}  // namespace xipc::test
