// Past each limit, a clear refusal and one line in the log. Below it, costs that grow linearly.

#include <algorithm>
#include <list>

#include "libxipc/tests/faults/scene.hh"
#include "libxipc/tests/support/heap.hh"

namespace xipc::test {
namespace {

class PastALimit : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Faults, PastALimit, testing::ValuesIn(every_family()), family_name);

Subscription offer_method(Router& router, std::size_t number) {
  return serve(router, "extra/0.1/m" + std::to_string(number),
               [](const ArgsView& args, RawResponder responder) { responder.reply(args); });
}

TEST_P(PastALimit, OfFrameSizeTheHeaderAloneIsRefused) {
  Scene scene(GetParam());
  const Xrl ping = scene.resolve("ping");
  for (const std::uint32_t size : {16U << 20, 1U << 31, ~0U}) {
    RawPeer caller(scene.world, ping);
    const Frame answer = caller.exchange(header_bytes({.seqno = 9, .payload_size = size}));
    EXPECT_EQ(answer.seqno, 9);
    EXPECT_EQ(answer.code, ErrorCode::bad_args);
    EXPECT_THAT(answer.note, HasSubstr("over the limit of 16777216"));
    EXPECT_EQ(caller.await_end(), "");
  }
  EXPECT_EQ(scene.world.logged("over the limit"), 1);
  EXPECT_TRUE(scene.ping());
}

TEST_P(PastALimit, OfFrameSizeThatOnlyTheTargetHasTheCallerIsTold) {
  Scene scene(GetParam(), {.max_frame_bytes = 1024});
  const std::string text(5'000'000, 'x');
  const auto reply =
      scene.world.await<sample::EchoReply>([&](auto done) { scene.client.echo({text}, done); });
  EXPECT_THAT(reply.error().note, HasSubstr("over the limit of 1024"));
  scene.run_until([&] { return scene.ping().ok(); });
}

TEST_P(PastALimit, OfWaitingCallsOrBytesTheCallerGets212AndThenRoom) {
  for (const Limits& limits : {Limits{.max_queued_calls = 2, .max_waiting_calls = 8},
                               Limits{.max_queued_bytes = 2000, .max_waiting_bytes = 8000}}) {
    Scene scene(GetParam());
    Router router(scene.world.io(), "eager", scene.options(limits));
    sample::Client client(router, "sample");
    const std::vector<std::uint8_t> padding(1000);
    for (std::uint32_t i = 0; i < 10; ++i) client.record({i, padding}, [](const Result<void>&) {});
    const auto refused = scene.world.await([&](auto done) { client.record({10, padding}, done); });
    EXPECT_EQ(refused.error().code, ErrorCode::no_room);
    EXPECT_THAT(refused.error().note, HasSubstr("max_waiting_calls"));
    EXPECT_EQ(scene.world.logged("max_waiting_calls"), 1);
    EXPECT_TRUE(scene.world.await([&](auto done) { client.wait_for_room(done); }));
    EXPECT_TRUE(scene.ping(client));
    EXPECT_EQ(scene.target().seen.size(), 10);
  }
}

TEST_P(PastALimit, OfConnectionsNewCallersAreToldWhyUntilOneLeaves) {
  Scene scene(GetParam(), {.max_connections = 1});
  const Xrl ping = scene.resolve("ping");
  RawPeer first(scene.world, ping);
  EXPECT_EQ(first.exchange(request(1, ping.to_string())).code, ErrorCode::okay);
  for (int i = 0; i < 3; ++i) {
    const auto refused = scene.ping();
    EXPECT_EQ(refused.error().code, ErrorCode::transport_failed);
    EXPECT_THAT(refused.error().note, HasSubstr("the limit of 1 connections"));
  }
  EXPECT_EQ(scene.world.logged("the limit of 1 connections"), 1);
  EXPECT_EQ(first.exchange(request(2, ping.to_string())).code, ErrorCode::okay);
  first.close();
  scene.run_until([&] { return scene.ping().ok(); });
}

TEST_P(PastALimit, OfHandshakeTimeSilentCallersAreDropped) {
  Scene scene(GetParam(), {.handshake_timeout = 100ms});
  const Xrl ping = scene.resolve("ping");
  RawPeer first(scene.world, ping);
  RawPeer second(scene.world, ping);
  EXPECT_EQ(first.await_end() + second.await_end(), "");
  EXPECT_EQ(scene.world.logged("sent nothing"), 1);
  EXPECT_TRUE(scene.ping());
}

TEST_P(PastALimit, OfFrameTimeTheCallerIsDroppedHavingCostOnlyWhatItSent) {
  Scene scene(GetParam(), {.frame_timeout = 100ms});
  RawPeer caller(scene.world, scene.resolve("ping"));
  const HeapMeter heap;
  std::int64_t most = 0;
  caller.send(header_bytes({.payload_size = 16'000'000}) + std::string(10'000, 'x'));
  scene.run_until([&] {
    most = std::max(most, heap.growth());
    return scene.world.logged("did not finish a frame") == 1;
  });
  EXPECT_LT(most, 1'000'000);
  EXPECT_EQ(caller.await_end(), "");
  EXPECT_TRUE(scene.ping());
}

TEST(PastAFinderLimit, OfConnectionsAClientIsTurnedAwayUntilOneLeaves) {
  World world({.max_connections = 1});
  RawPeer first(world);
  EXPECT_EQ(first.ask_finder("common/0.1/get_status").code, ErrorCode::okay);
  Router router(world.io(), "late", world.options());
  const auto refused = world.await([&](auto done) { router.wait_until_ready(done); });
  EXPECT_EQ(refused.error().code, ErrorCode::no_finder);
  EXPECT_THAT(refused.error().note, HasSubstr("the limit of 1 connections"));
  first.close();
  run_until(world, [&] { return router.finder_state() == FinderState::ready; });
  EXPECT_EQ(world.logged("on stcp: the limit of 1 connections"), 1);
}

TEST(PastAFinderLimit, OfRegistrationsOnlyThatClientIsRefused) {
  Scene scene("unix", {}, {.max_registrations = 50});
  Router greedy(scene.world.io(), "greedy", scene.options());
  for (std::size_t i = 0; i < 100; ++i) offer_method(greedy, i).detach();
  const auto refused = scene.world.await([&](auto done) { greedy.wait_until_ready(done); });
  EXPECT_THAT(refused.error().note, HasSubstr("the limit of 50 registrations"));
  EXPECT_EQ(greedy.finder_state(), FinderState::refused);
  EXPECT_EQ(scene.world.logged("refusing a client"), 1);
  sample::Client client(greedy, "sample");
  EXPECT_TRUE(scene.ping(client));
}

TEST(PastAFinderLimit, OfWatchesOneIsRefusedUntilAnotherEnds) {
  Scene scene("unix", {}, {.max_watches = 1});
  Router watcher(scene.world.io(), "watcher", scene.options(quick_ticks()));
  std::vector<std::string> born;
  const auto note = [&born](const TargetEvent& event) { born.push_back(event.class_name); };
  Subscription first = watcher.watch_class("caller", note);
  scene.run_until([&] { return !born.empty(); });
  const Subscription second = watcher.watch_class("sample", note);
  scene.run_until([&] { return scene.world.logged("102 Command failed: the limit of 1 watches"); });
  first.cancel();
  scene.run_until([&] { return born.size() == 2; });
  EXPECT_THAT(born, ElementsAre("caller", "sample"));
  EXPECT_EQ(scene.world.logged("refusing a client"), 1);
}

TEST(PastAFinderLimit, OfMessageSizeTheCallFailsAndTheLinkStays) {
  Scene scene("unix");
  for (std::size_t i = 0; i < 1000; ++i) offer_method(scene.router, i).detach();
  scene.world.await_ready(scene.router);
  const auto list_methods_of = [&](const std::string& name) {
    const Xrl xrl{"finder", "finder/0.2/get_xrls_registered_by", Args().add("target_name", name)};
    return scene.world.await<Args>([&](auto done) { scene.router.call(xrl, done); });
  };
  const auto large_reply = list_methods_of(scene.router.instance_name());
  EXPECT_EQ(large_reply.error().code, ErrorCode::command_failed);
  EXPECT_THAT(large_reply.error().note, HasSubstr("a finder link carries 65536"));
  EXPECT_EQ(scene.world.logged("a finder link cannot carry"), 1);
  EXPECT_THAT(list_methods_of(std::string(70'000, 'x')).error().note, HasSubstr("too large"));
  EXPECT_TRUE(list_methods_of(scene.server->router.instance_name()));
  EXPECT_EQ(scene.world.logged("no finder"), 0);
}

/// Capacities double, so ten times the contents may take up to twenty times the room. Anything
/// quadratic would take a hundred.
void expect_linear(const std::function<std::int64_t(std::size_t)>& cost_of, std::size_t usual) {
  // A tick frees buffers, and one that falls inside a small measurement hides much of the cost.
  const std::int64_t usual_cost = std::max({cost_of(usual), cost_of(usual), cost_of(usual)});
  EXPECT_GT(usual_cost, 0);
  EXPECT_LE(cost_of(10 * usual), 20 * usual_cost);
}

/// What the finder has read and written on the links that are open.
std::int64_t finder_traffic(Scene& scene) {
  const auto table = scene.world.await<Args>([&](auto done) {
    scene.router.call(*Xrl::parse("finder/xipc_inspect/0.1/get_connection_page?after:u64=0"), done);
  });
  std::uint64_t total = 0;
  for (const char* name : {"bytes_in", "bytes_out"}) {
    const ArgsView column = table->get<ArgsView>(name).value();
    for (const AtomView& atom : column) total += atom.get<std::uint64_t>().value();
  }
  return static_cast<std::int64_t>(total);
}

class TenTimes : public PastALimit {};

INSTANTIATE_TEST_SUITE_P(Faults, TenTimes, testing::ValuesIn(every_family()), family_name);

TEST_P(TenTimes, ThePendingCallsCostLinearMemory) {
  const auto memory = [](std::size_t calls) {
    Scene scene(GetParam());
    EXPECT_TRUE(scene.ping());
    const HeapMeter heap;
    for (std::uint32_t i = 0; i < calls; ++i) {
      scene.client.hold({i}, [](const Result<sample::HoldReply>&) {});
    }
    scene.run_until([&] { return scene.target().held.size() == calls; });
    return heap.growth();
  };
  expect_linear(memory, 1600);
}

TEST_P(TenTimes, TheCallersCostLinearMemory) {
  const auto memory = [](std::size_t count) {
    Scene scene(GetParam());
    const Xrl ping = scene.resolve("ping");
    EXPECT_TRUE(scene.ping());
    const HeapMeter heap;
    std::list<RawPeer> callers;
    while (callers.size() < count) {
      callers.emplace_back(scene.world, ping).exchange(request(1, ping.to_string()));
    }
    return heap.growth();
  };
  expect_linear(memory, 12);
}

TEST(TenTimesTheMethods, CostLinearMemoryAndFinderTraffic) {
  for (const bool counts_traffic : {false, true}) {
    const auto cost = [counts_traffic](std::size_t methods) {
      Scene scene("unix");
      EXPECT_TRUE(scene.ping());
      const HeapMeter heap;
      for (std::size_t i = 0; i < methods; ++i) offer_method(scene.server->router, i).detach();
      scene.world.await_ready(scene.server->router);
      return counts_traffic ? finder_traffic(scene) : heap.growth();
    };
    expect_linear(cost, 500);
  }
}

TEST(TenTimesTheTargets, CostLinearFinderTrafficAsTheyComeAndGo) {
  const auto traffic = [](std::size_t count) {
    Scene scene("unix");
    std::size_t events = 0;
    const Subscription watch =
        scene.router.watch_class("crowd", [&events](const TargetEvent&) { ++events; });
    std::list<SampleProcess> crowd;
    while (crowd.size() < 2 * count) crowd.emplace_back(scene.world, scene.options(), "crowd");
    while (crowd.size() > count) crowd.pop_front();
    scene.run_until([&] { return events == 3 * count; });
    return finder_traffic(scene);
  };
  expect_linear(traffic, 6);
}

}  // namespace
}  // namespace xipc::test
