// A finder that dies, returns or stalls, and clients that misbehave towards it.

#include <fmt/format.h>

#include "libxipc/tests/faults/scene.hh"

namespace xipc::test {
namespace {

class FinderLoss : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Faults, FinderLoss, testing::ValuesIn(every_family()), family_name);

void await_state(Scene& scene, FinderState state) {
  scene.run_until([&] {
    return scene.router.finder_state() == state && scene.server->router.finder_state() == state;
  });
}

void stop_finder(Scene& scene) {
  scene.world.stop_finder();
  await_state(scene, FinderState::lost);
}

void start_finder(Scene& scene) {
  scene.world.start_finder();
  await_state(scene, FinderState::ready);
}

Result<void> record(Scene& scene) {
  return scene.world.await([&](auto done) { scene.client.record({}, done); });
}

TEST_P(FinderLoss, LeavesOpenConnectionsAloneFailsResolutionsWith200AndIsReported) {
  Scene scene(GetParam());
  std::vector<FinderState> states;
  scene.world.await_ready(scene.router);
  ASSERT_TRUE(scene.ping());
  const Subscription observer = scene.router.on_finder_state(
      [&states](const FinderState& state) { states.push_back(state); });

  const auto held = scene.world.await<sample::HoldReply>([&](auto done) {
    scene.client.hold({1}, done);
    scene.run_until([&] { return !scene.target().held.empty(); });
    stop_finder(scene);
    scene.target().release(1);
  });
  EXPECT_TRUE(held);
  EXPECT_TRUE(scene.ping());
  EXPECT_EQ(record(scene).error().code, ErrorCode::no_finder);

  start_finder(scene);
  EXPECT_TRUE(record(scene));
  EXPECT_THAT(states, ElementsAre(FinderState::lost, FinderState::ready));
}

TEST_P(FinderLoss, LeavesKeysInUseGoodOverManyRestartsAndNoOthers) {
  Scene scene(GetParam());
  scene.world.await_ready(scene.router);
  const Xrl first_ping = scene.resolve("ping");
  for (int restarts = 0; restarts < 5; ++restarts) {
    ASSERT_TRUE(scene.ping() && record(scene)) << restarts;
    stop_finder(scene);
    start_finder(scene);
  }
  stop_finder(scene);
  EXPECT_TRUE(scene.ping() && record(scene));
  RawPeer latecomer(scene.world, first_ping);
  EXPECT_EQ(latecomer.exchange(request(1, first_ping.to_string())).code, ErrorCode::no_such_method);
}

TEST_P(FinderLoss, DoesNotLetAResolutionFromBeforeItOutliveItsTarget) {
  Scene scene(GetParam());
  scene.world.await_ready(scene.router);
  ASSERT_TRUE(record(scene));
  stop_finder(scene);
  start_finder(scene);
  scene.start_target();
  EXPECT_TRUE(record(scene) || record(scene));
  EXPECT_EQ(scene.target().seen.size(), 1);
}

TEST(AFinderThatReturns, GetsTheRegistrationsAsTheyAreByThen) {
  Scene scene("unix");
  Router& server = scene.server->router;
  const auto echo = [](const ArgsView& args, RawResponder responder) { responder.reply(args); };
  Subscription removed = serve(server, "extra/0.1/removed", echo);
  scene.world.await_ready(server);
  stop_finder(scene);
  removed.cancel();
  const Subscription added = serve(server, "extra/0.1/added", echo);
  start_finder(scene);

  const auto call = [&](const char* method) {
    return scene.world.await<Args>([&](auto done) { scene.client.call(method, {}, done); });
  };
  EXPECT_TRUE(call("extra/0.1/added"));
  EXPECT_EQ(call("extra/0.1/removed").error().code, ErrorCode::resolve_failed);
}

TEST(AFinderThatReturns, WithdrawsResolutionsThatTheLastOneGave) {
  Scene scene("unix");
  RouterOptions options = scene.world.options();
  options.trace_finder = true;
  Router caller(scene.world.io(), "tracing", options);
  sample::Client client(caller, "sample");
  ASSERT_TRUE(scene.ping(client));
  stop_finder(scene);
  start_finder(scene);
  scene.run_until([&] { return scene.world.logged("resolutions:list") == 2; });

  scene.server->router.set_enabled(false);
  scene.run_until([&] { return scene.world.logged("remove_xrls_for_target_from_cache") != 0; });
  EXPECT_THAT(scene.ping(client).error().note, HasSubstr("not enabled"));
}

TEST(AFinderThatReturns, TellsWatchersWhatChangedMeanwhileAndNothingElse) {
  Scene scene("unix");
  std::optional<SampleProcess> dying(std::in_place, scene.world, scene.options());
  const std::string survivor = scene.server->router.instance_name();
  const std::string dead = dying->router.instance_name();
  std::vector<std::string> of_class;
  std::vector<std::string> of_instance;
  const auto noting_in = [](std::vector<std::string>& events) {
    return [&events](const TargetEvent& event) {
      events.push_back((event.is_birth ? "+" : "-") + event.instance_name);
    };
  };
  scene.router.watch_class("sample", noting_in(of_class)).detach();
  scene.router.watch_instance(dead, noting_in(of_instance)).detach();
  scene.run_until([&] { return of_class.size() == 2 && of_instance.size() == 1; });

  stop_finder(scene);
  dying.reset();
  Router born(scene.world.io(), "sample", scene.options());
  start_finder(scene);
  scene.run_until([&] { return of_class.size() == 4; });
  scene.server.reset();
  scene.run_until([&] { return of_class.size() == 5; });
  EXPECT_THAT(of_class, ElementsAre("+" + survivor, "+" + dead, "+" + born.instance_name(),
                                    "-" + dead, "-" + survivor));
  EXPECT_THAT(of_instance, ElementsAre("+" + dead, "-" + dead));
}

/// A router whose finder is played by the test.
struct FakeFinder {
  explicit FakeFinder(Scene& scene, const Limits& limits = {})
      : listener(scene.world, "stcp"),
        router(scene.world.io(), "misled", options(scene, limits)),
        link(listener.accept()) {
    link.send(finder_reply(link.await_messages(1).at(0).seqno, "status:u32=3&reason:txt="));
    scene.world.await_ready(router);
  }

  RouterOptions options(Scene& scene, const Limits& limits) const {
    RouterOptions result = scene.options(limits);
    result.listen = false;
    result.finder.assign(listener.address());
    return result;
  }

  RawListener listener;
  Router router;
  RawPeer link;
};

TEST(ASlowResolution, HoldsUpItsOwnTargetAlone) {
  Scene scene("unix");
  const std::string resolutions = "resolutions:list=:txt=" + scene.resolve("ping").to_string();
  FakeFinder finder(scene);
  sample::Client slow(finder.router, "slow");
  sample::Client quick(finder.router, "quick");
  std::vector<std::string> finished;
  for (sample::Client* client : {&slow, &quick}) {
    client->ping([&finished, client](const Result<void>& reply) {
      finished.push_back(reply ? client->target_name() : reply.error().note);
    });
  }
  const auto questions = finder.link.await_messages(2);
  finder.link.send(finder_reply(questions.at(1).seqno, resolutions));
  EXPECT_TRUE(scene.ping(quick));
  finder.link.send(finder_reply(questions.at(0).seqno, resolutions));
  EXPECT_TRUE(scene.ping(slow));
  EXPECT_THAT(finished, ElementsAre("quick", "slow"));
}

TEST(ABadFinder, ThatClosesAtAnyByteOfAResolutionFailsTheCallOnceWith200) {
  Scene scene("unix");
  const std::string values = "resolutions:list=:txt=unix://:none/a-b";
  std::vector<ErrorCode> codes;
  const std::size_t whole = finder_reply(1002, values).size();
  for (std::size_t size = 0; size < whole; ++size) {
    FakeFinder finder(scene);
    finder.router.call({"sample", "a"}, [&codes](const Result<Args>& reply) {
      codes.push_back(reply.error().code);
    });
    finder.link.send(
        finder_reply(finder.link.await_messages(1).at(0).seqno, values).substr(0, size));
    finder.link.close();
    scene.run_until([&] { return codes.size() > size; });
  }
  EXPECT_EQ(codes, std::vector(whole, ErrorCode::no_finder));
}

TEST(ABadFinder, ThatStopsAnsweringFailsTheCallWith200) {
  Scene scene("unix");
  FakeFinder finder(scene, {.finder_reply_timeout = 200ms});
  sample::Client client(finder.router, "sample");
  const Error error = scene.ping(client).error();
  EXPECT_EQ(error.code, ErrorCode::no_finder);
  EXPECT_THAT(error.note, HasSubstr("does not answer"));
}

TEST(ABadFinder, ThatResolvesToNonsenseFailsOnlyThatCall) {
  Scene scene("unix");
  FakeFinder finder(scene);
  for (const char* values :
       {"", "resolutions:u32=1", "resolutions:list=", "resolutions:list=:txt=%00",
        "resolutions:list=:txt=finder://sample/a", "resolutions:list=:txt=smoke://signal/a"}) {
    const auto reply = scene.world.await<Args>([&](auto done) {
      finder.router.call({"sample", "a"}, done);
      finder.link.send(finder_reply(finder.link.await_messages(1).at(0).seqno, values));
    });
    EXPECT_FALSE(reply) << values;
  }
  EXPECT_EQ(finder.router.finder_state(), FinderState::ready);
}

TEST(XorpsShowPrograms, MayEndTheirNameWithALineFeedAndRegisterAMethodTwice) {
  World world;
  RawPeer program(world);
  const char* const add_method =
      "finder/0.2/add_xrl?xrl:txt=finder://show%0A-1/a/0.1/b&protocol_name:txt=unix&"
      "protocol_args:txt=:none";
  for (const char* call :
       {"finder/0.2/register_finder_client?instance_name:txt=show%0A-1&class_name:txt=show%0A&"
        "singleton:bool=false&in_cookie:txt=",
        add_method, add_method,
        "finder/0.2/set_finder_client_enabled?instance_name:txt=show%0A-1&enabled:bool=true",
        "finder/0.2/resolve_xrl?xrl:txt=finder://show_/a/0.1/b",
        "finder/0.2/unregister_finder_client?instance_name:txt=show%0A-1"}) {
    EXPECT_EQ(program.ask_finder(call).code, ErrorCode::okay) << call;
  }
}

/// Registers a client that watches the class "sample", and from then on neither reads nor answers.
RawPeer make_deaf_watcher(World& world) {
  RawPeer deaf(world);
  for (const char* call :
       {"finder/0.2/register_finder_client?instance_name:txt=deaf-1&class_name:txt=deaf&"
        "singleton:bool=false&in_cookie:txt=",
        "finder/0.2/add_xrl?xrl:txt=finder://deaf-1/finder_event_observer/0.1/xrl_target_birth&"
        "protocol_name:txt=unix&protocol_args:txt=:none",
        "finder/0.2/set_finder_client_enabled?instance_name:txt=deaf-1&enabled:bool=true",
        "finder_event_notifier/0.1/register_class_event_interest?requester_instance:txt=deaf-1&"
        "class_name:txt=sample"}) {
    EXPECT_EQ(deaf.ask_finder(call).code, ErrorCode::okay) << call;
  }
  return deaf;
}

TEST(BadFinderClients, ThatStopAnsweringHoldUpNobodyAndDiePastALimit) {
  const std::vector<std::pair<Limits, std::string>> cases{
      {{.finder_client_timeout = 300ms}, "does not answer on the finder link"},
      {{.finder_reply_timeout = 40ms, .max_finder_backlog_bytes = 5000}, "5000 bytes behind"},
  };
  for (const auto& [limits, line] : cases) {
    Scene scene("unix", {}, limits);
    std::vector<bool> alive;
    const Subscription watch = scene.router.watch_class(
        "deaf", [&alive](const TargetEvent& event) { alive.push_back(event.is_birth); });
    const RawPeer deaf = make_deaf_watcher(scene.world);
    for (int births = 0; births < 30; ++births) scene.start_target();
    EXPECT_TRUE(scene.ping());
    scene.run_until([&] { return alive.size() == 2; });
    EXPECT_THAT(alive, ElementsAre(true, false));
    EXPECT_EQ(scene.world.logged(line), 1);
  }
}

TEST(BadFinderClients, ThatStopReadingHoldUpNobodyAndAreAnsweredWhenTheyResume) {
  Scene scene("unix", {}, {.max_queued_bytes = 10'000});
  const std::string call = finder_call(1, "finder://finder/xipc_inspect/0.1/describe");
  // The replies, of over 2 KiB each, are more than the kernel will hold.
  constexpr std::size_t count = 4000;
  std::string calls;
  for (std::size_t i = 0; i < count; ++i) calls += call;
  RawPeer deaf(scene.world);
  const std::size_t sent = deaf.offer(calls) / call.size();
  ASSERT_GT(sent, 0);

  scene.start_target();
  EXPECT_TRUE(scene.ping());
  deaf.half_close();
  EXPECT_EQ(deaf.await_messages(sent).size(), sent);
}

TEST(BadFinderClients, GetANamedErrorOrLoseOnlyTheirOwnLink) {
  Scene scene("unix");
  RawPeer bad(scene.world);
  EXPECT_THAT(bad.ask_finder("finder/0.2/resolve_xrl?xrl:u32=1").note, HasSubstr("must be txt"));
  EXPECT_THAT(bad.ask_finder("finder/0.2/resolve_xrl").note, HasSubstr("xrl:txt is missing"));
  EXPECT_THAT(bad.ask_finder(fmt::format("finder/0.2/unregister_finder_client?instance_name:txt={}",
                                         scene.server->router.instance_name()))
                  .note,
              HasSubstr("belongs to another connection"));
  bad.send("GET / HTTP/1.1\r\n\r\n");
  EXPECT_EQ(bad.await_end(), "");
  EXPECT_TRUE(scene.ping());
}

}  // namespace
}  // namespace xipc::test
