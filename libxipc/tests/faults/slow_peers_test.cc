// A router that waits for local peers, on real connections.

#include "libxipc/tests/faults/scene.hh"

namespace xipc::test {
namespace {

Limits patient_with_short_times() {
  return {.handshake_timeout = 40ms,
          .keepalive_time = 40ms,
          .finder_reply_timeout = 40ms,
          .waits_for_local_peers = [] { return true; }};
}

class SlowTarget : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Faults, SlowTarget, testing::ValuesIn(every_family()), family_name);

TEST_P(SlowTarget, IsWaitedForAndItsDeathIsStillNoticed) {
  World world;
  RouterOptions options = world.options();
  options.limits = patient_with_short_times();
  options.limits.finder_reply_timeout = {};
  Router router(world.io(), "caller", options);
  RawListener listener(world, GetParam());

  std::optional<Result<Args>> result;
  router.call(listener.xrl(), [&result](Result<Args> end) { result = std::move(end); });
  run_until(world, [&] { return world.logged("it is waited for") != 0; });
  RawPeer target = listener.accept();
  EXPECT_EQ(target.await_frames(1).at(0).type, FrameType::request);
  EXPECT_FALSE(result.has_value());

  target.close();
  run_until(world, [&] { return result.has_value(); });
  EXPECT_EQ(result.value().error().code, ErrorCode::transport_failed);
}

/// The router has registered on `first`, and has had no answer there.
class SilentFinder : public testing::Test {
 protected:
  RouterOptions options() {
    RouterOptions result = world.options();
    result.finder.assign(listener.address());
    result.limits = patient_with_short_times();
    return result;
  }

  static void answer(RawPeer& link, const Message& call) { link.send(finder_reply(call.seqno)); }

  World world;
  RawListener listener{world, "stcp"};
  Router router{world.io(), "patient", options()};
  RawPeer first = listener.accept();
  Message registration = first.await_messages(1).at(0);
  RawPeer second = listener.accept();
  Message question = second.await_messages(1).at(0);
};

TEST_F(SilentFinder, ThatAnswersOnlyASecondLinkHasDroppedTheFirst) {
  EXPECT_EQ(router.finder_state(), FinderState::connecting);
  answer(second, question);
  run_until(world, [&] { return router.finder_state() == FinderState::lost; });
  EXPECT_THAT(router.finder_problem().error().note, HasSubstr("has dropped the link"));
}

TEST_F(SilentFinder, ThatEndsTheSecondLinkIsAskedAgain) {
  second.close();
  EXPECT_EQ(listener.accept().await_messages(1).size(), 1);
  EXPECT_EQ(router.finder_state(), FinderState::connecting);
}

}  // namespace
}  // namespace xipc::test
