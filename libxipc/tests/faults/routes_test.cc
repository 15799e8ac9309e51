// Targets that restart, and endpoints that vanish or stall.

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <filesystem>

#include "libxipc/tests/faults/scene.hh"

namespace xipc::test {
namespace {

class Restarts : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Faults, Restarts, testing::ValuesIn(every_family()), family_name);

TEST_P(Restarts, FiveHundredTimesACallReachesTheNewInstanceOrFailsOnce) {
  Scene scene(GetParam());
  for (std::uint32_t round = 0; round < 500; ++round) {
    const auto record = [&] {
      return scene.world.await([&](auto done) { scene.client.record({.number = round}, done); });
    };
    // In every other round, a call is made before any news of the death can have come.
    std::size_t early_calls = round % 2;
    scene.server.reset();
    if (early_calls != 0) scene.client.ping([&](const Result<void>&) { --early_calls; });
    scene.start_target();
    scene.run_until([&] { return early_calls == 0; });
    ASSERT_TRUE(record() || (round % 2 == 0 && record())) << round;
    ASSERT_THAT(scene.target().seen, ElementsAre(round));
    ASSERT_TRUE(scene.ping());
  }
}

TEST_P(Restarts, AClassMovesToItsNextInstanceWhenTheOldestDies) {
  Scene scene(GetParam());
  SampleProcess successor(scene.world, scene.options());
  const auto record = [&] {
    return scene.world.await([&](auto done) { scene.client.record({}, done); });
  };
  ASSERT_TRUE(record());
  EXPECT_TRUE(successor.target.seen.empty());
  scene.server.reset();
  EXPECT_TRUE(record() || record());
  EXPECT_EQ(successor.target.seen.size(), 1);
}

TEST_P(Restarts, OfTheFinderLeaveNoRouteWithAKeyThatHasExpired) {
  Scene scene(GetParam());
  ASSERT_TRUE(scene.ping());
  // This resolves the method, but the call is over before it could show the key.
  ASSERT_FALSE(
      scene.world.await([&](auto done) { scene.client.record({}, done, {.timeout = 1ns}); }));
  ASSERT_TRUE(scene.world.await<Args>(
      [&](auto done) { scene.client.call("common/0.1/get_status", Args(), done); }));

  const auto both_are = [&](FinderState state) {
    return scene.router.finder_state() == state && scene.server->router.finder_state() == state;
  };
  for (int restarts = 0; restarts < 2; ++restarts) {
    scene.world.stop_finder();
    scene.run_until([&] { return both_are(FinderState::lost); });
    scene.world.start_finder();
    scene.run_until([&] { return both_are(FinderState::ready); });
  }
  EXPECT_TRUE(scene.world.await([&](auto done) { scene.client.record({}, done); }));
}

/// The file of a family that listens on a UNIX socket.
std::filesystem::path socket_file(Scene& scene, const std::string& family) {
  std::string path = resolve_sample(scene.world, "ping", family).target;
  std::ranges::replace(path, ':', '/');
  return path;
}

class DeletedEndpoint : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Faults, DeletedEndpoint, testing::Values("unix", "pipe", "shm"),
                         family_name);

TEST_P(DeletedEndpoint, LeavesOpenConnectionsAloneAndGivesNewCallersAClearError) {
  Scene scene(GetParam());
  ASSERT_TRUE(scene.ping());
  for (const std::string& family : {GetParam(), std::string("unix")}) {
    std::filesystem::remove(socket_file(scene, family));
  }
  EXPECT_TRUE(scene.world.await([&](auto done) { scene.client.record({}, done); }));

  Router router(scene.world.io(), "late", scene.world.options());
  sample::Client late(router, "sample");
  const Error error = scene.ping(late).error();
  EXPECT_EQ(error.code, ErrorCode::transport_failed);
  EXPECT_THAT(error.note, HasSubstr("cannot reach the target"));
  EXPECT_THAT(error.note, HasSubstr("xrl.sample."));
}

TEST_P(DeletedEndpoint, SendsNewCallersToAnotherFamily) {
  Scene scene(GetParam() + ",stcp");
  ASSERT_TRUE(std::filesystem::remove(socket_file(scene, GetParam())));
  EXPECT_TRUE(scene.ping());
  EXPECT_EQ(scene.client.family(), "stcp");
}

TEST(DeletedFinderSocket, LeavesItsClientsAloneAndGivesNewOnesAClearError) {
  World world;
  RouterOptions options = world.options();
  options.finder.path = world.runtime_dir() + "/finder";
  options.finder_connect_timeout = {};
  const finder::Server finder(world.io(), {.addresses = {options.finder}});
  SampleProcess server(world, options);
  ASSERT_TRUE(std::filesystem::remove(options.finder.path));

  sample::Client own(server.router, "sample");
  EXPECT_TRUE(world.await([&](auto done) { own.ping(done); }));
  Router late(world.io(), "late", options);
  const Error error = world.await([&](auto done) { late.wait_until_ready(done); }).error();
  EXPECT_EQ(error.code, ErrorCode::no_finder);
  EXPECT_THAT(error.note, HasSubstr(options.finder.path));
}

class Fallback : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Faults, Fallback, testing::Values("pipe", "shm"), family_name);

TEST_P(Fallback, FromAFamilyWhoseHandshakeStallsKeepsTheCallsAndLogsOneLine) {
  Scene scene(GetParam());
  const RawListener mute(scene.world, "unix");
  std::string mute_path = mute.address();
  std::ranges::replace(mute_path, ':', '/');
  std::filesystem::rename(mute_path, socket_file(scene, GetParam()));

  Router router(scene.world.io(), "impatient", scene.options({.handshake_timeout = 100ms}));
  sample::Client client(router, "sample");
  for (std::uint32_t i = 0; i < 3; ++i) client.record({.number = i}, [](const Result<void>&) {});
  EXPECT_TRUE(scene.ping(client));
  EXPECT_THAT(scene.target().seen, ElementsAre(0, 1, 2));
  EXPECT_EQ(client.family(), "unix");
  EXPECT_EQ(scene.world.logged("falling back to unix, after " + GetParam() +
                               ": the connection was not set up in time"),
            1);
}

TEST(Nagle, IsOffAtBothEndsOfCallsAndOfFinderLinks) {
  Scene scene("stcp");
  ASSERT_TRUE(scene.ping());
  std::vector<int> no_delay;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int descriptor = std::stoi(entry.path().filename());
    int value = 0;
    socklen_t size = sizeof(value);
    sockaddr_in peer{};
    socklen_t peer_size = sizeof(peer);
    if (descriptor > 2 && ::getsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &value, &size) == 0 &&
        ::getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &peer_size) == 0) {
      no_delay.push_back(value);
    }
  }
  EXPECT_EQ(no_delay, std::vector(6, 1)) << "one connection for calls, and two to the finder";
}

}  // namespace
}  // namespace xipc::test
