// Registration, watches, the status handshake and shutting down.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <filesystem>

#include "interfaces/common_xif.hh"
#include "libxipc/tests/support/sample_target.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
namespace common = xif::common_v0_1;

class Lifecycle : public testing::Test {
 protected:
  Result<void> ping(std::string_view target) {
    return world.await([&](auto done) { sample::Client(router, target).ping(done); });
  }

  std::uint32_t status_of(std::string_view target) {
    return world
        .await<common::GetStatusReply>(
            [&](auto done) { common::Client(router, target).get_status(done); })
        ->status;
  }

  auto note_events() {
    return [this](const TargetEvent& event) {
      events.push_back((event.is_birth ? "+" : "-") + event.instance_name);
    };
  }

  bool await_events(std::size_t count) {
    return world.run_until([&] { return events.size() >= count; });
  }

  World world;
  Router router{world.io(), "manager", world.options()};
  std::vector<std::string> events;
};

TEST_F(Lifecycle, BadSettingsAreRefusedByName) {
  const auto refusal = [this](std::string_view class_name, const RouterOptions& options) {
    try {
      const Router refused(world.io(), class_name, options);
    } catch (const SetupError& error) {
      return std::string(error.what());
    }
    return std::string("accepted");
  };
  EXPECT_THAT(refusal("a/b", world.options()), HasSubstr("\"a/b\" cannot name a class"));
  EXPECT_THAT(refusal("a", world.options("x,quic")), HasSubstr("quic"));
  EXPECT_THAT(refusal("a", {.runtime_dir = "/no/such"}), HasSubstr("/no/such/xrl.a."));
}

TEST_F(Lifecycle, ACrowdedFolderIsSweptToItsEnd) {
  for (int pid = 0; pid < 1000; ++pid) {
    const std::string path = world.runtime_dir() +
                             (pid % 2 == 0 ? "/xrl.crashed." : "/xrl.other.") +
                             std::to_string(pid) + ".0badf00d";
    ASSERT_EQ(::mknod(path.c_str(), S_IFSOCK | 0660, 0), 0);
  }
  const Router restarted(world.io(), "crashed", world.options());
  EXPECT_TRUE(world.run_until([&] {
    return std::distance(std::filesystem::directory_iterator(world.runtime_dir()), {}) == 2;
  }));
}

TEST_F(Lifecycle, MethodsComeAndGoWhileTheRouterRuns) {
  Router late(world.io(), "late", world.options());
  world.await_ready(late);
  EXPECT_EQ(ping("late").error().code, ErrorCode::resolve_failed);
  for (int round = 0; round < 2; ++round) {
    std::optional<SampleTarget> target(late);
    EXPECT_THROW(SampleTarget{late}, SetupError);
    world.await_ready(late);
    EXPECT_TRUE(ping("late"));
    target.reset();
    world.await_ready(late);
    EXPECT_FALSE(ping("late"));
  }
}

TEST_F(Lifecycle, ARouterIsFoundOnlyWhileEnabled) {
  RouterOptions options = world.options();
  options.start_enabled = false;
  SampleProcess shy(world, options);
  EXPECT_THAT(ping("sample").error().note, HasSubstr("not enabled"));
  shy.router.set_enabled(true);
  EXPECT_TRUE(world.await([&](auto done) { router.wait_for_target("sample", done); }));
  EXPECT_TRUE(ping("sample"));
}

TEST_F(Lifecycle, ASecondSingletonIsRefusedUntilTheFirstHasGone) {
  RouterOptions options = world.options();
  options.singleton = true;
  std::optional<SampleProcess> first(std::in_place, world, options);
  Router second(world.io(), "sample", options);
  const auto refused = world.await([&](auto done) { second.wait_until_ready(done); });
  EXPECT_THAT(refused.error().note, HasSubstr("only one instance"));
  EXPECT_EQ(second.finder_state(), FinderState::refused);
  first.reset();
  EXPECT_TRUE(world.run_until([&] { return second.finder_state() == FinderState::ready; }));
}

TEST_F(Lifecycle, CallsWaitForAFinderThatStartsLateButNotForEver) {
  world.stop_finder();
  RouterOptions options = world.options();
  options.finder_connect_timeout = 20ms;
  Router hasty(world.io(), "hasty", options);
  std::optional<bool> answered;
  common::Client(router, "finder").get_status([&](const Result<common::GetStatusReply>& reply) {
    answered = reply.ok();
  });
  const auto failed = world.await([&](auto done) { sample::Client(hasty, "sample").ping(done); });
  EXPECT_EQ(failed.error().code, ErrorCode::no_finder);
  EXPECT_THAT(failed.error().note, HasSubstr(options.finder.to_string()));
  world.start_finder();
  ASSERT_TRUE(world.run_until([&] { return answered.has_value(); }));
  EXPECT_EQ(answered, true);
}

TEST_F(Lifecycle, AWatcherHearsOfEarlierAndLaterInstancesUntilItCancels) {
  std::optional<SampleProcess> early(std::in_place, world, world.options());
  const std::string first = early->router.instance_name();
  Subscription watch = router.watch_class("sample", note_events());
  ASSERT_TRUE(await_events(1));
  std::optional<SampleProcess> late(std::in_place, world, world.options());
  const std::string second = late->router.instance_name();
  ASSERT_TRUE(await_events(2));
  early.reset();
  ASSERT_TRUE(await_events(3));
  EXPECT_THAT(events, ElementsAre("+" + first, "+" + second, "-" + first));

  events.clear();
  const Subscription joined_late = router.watch_class("sample", note_events());
  watch = router.watch_instance(second, note_events());
  ASSERT_TRUE(await_events(2));
  late.reset();
  ASSERT_TRUE(await_events(4));
  EXPECT_THAT(events, ElementsAre("+" + second, "+" + second, "-" + second, "-" + second));
}

TEST_F(Lifecycle, OnlyTheFinderCanAnnounceADeath) {
  SampleProcess watched(world, world.options());
  const Subscription watch = router.watch_class("sample", note_events());
  ASSERT_TRUE(await_events(1));
  const Xrl forged{
      "manager", "finder_event_observer/0.1/xrl_target_death",
      Args().add("target_class", "sample").add("target_instance", watched.router.instance_name())};
  EXPECT_TRUE(world.await<Args>([&](auto done) { watched.router.call(forged, done); }));
  EXPECT_EQ(events.size(), 1);
}

TEST_F(Lifecycle, WaitingForATargetCanTimeOut) {
  const auto found =
      world.await([&](auto done) { router.wait_for_target("nobody", done, {.timeout = 10ms}); });
  EXPECT_EQ(found.error().code, ErrorCode::timed_out);
}

TEST_F(Lifecycle, ARouterManagerSeesTheStatusHandshake) {
  SampleProcess daemon(world, world.options());
  daemon.router.set_status(ProcessStatus::not_ready, "waiting");
  const auto started =
      daemon.router.on_startup([&] { daemon.router.set_status(ProcessStatus::ready); });
  bool asked_to_stop = false;
  const auto stopping = daemon.router.on_shutdown([&] { asked_to_stop = true; });
  common::Client control(router, "sample");

  EXPECT_EQ(status_of("sample"), 2);
  ASSERT_TRUE(world.await([&](auto done) { control.startup(done); }));
  EXPECT_TRUE(world.run_until([&] { return status_of("sample") == 3; }));
  ASSERT_TRUE(world.await([&](auto done) { control.shutdown(done); }));
  EXPECT_EQ(status_of("sample"), 4);
  EXPECT_TRUE(world.run_until([&] { return asked_to_stop; }));
}

TEST_F(Lifecycle, ARequestToShutDownIsObeyedByDefault) {
  const SampleProcess daemon(world, world.options());
  ASSERT_TRUE(world.await([&](auto done) { common::Client(router, "sample").shutdown(done); }));
  EXPECT_TRUE(world.run_until([&] { return daemon.router.status() == ProcessStatus::done; }));
}

TEST_F(Lifecycle, AProgramMayAnswerCommonMethodsItself) {
  Router custom(world.io(), "custom", world.options());
  const auto own = serve<common::GetStatusMethod>(
      custom, [](NoArgs, auto responder) { responder.reply(common::GetStatusReply{5, "broken"}); });
  world.await_ready(custom);
  EXPECT_EQ(status_of("custom"), 5);
}

TEST_F(Lifecycle, ShuttingDownDrainsCallsAndRepliesOwed) {
  SampleProcess leaving(world, world.options(), "leaving");
  SampleProcess staying(world, world.options(), "staying");
  std::optional<bool> owed;
  sample::Client(router, "leaving").hold({1}, [&](const Result<sample::HoldReply>& reply) {
    owed = reply.ok();
  });
  ASSERT_TRUE(world.run_until([&] { return !leaving.target.held.empty(); }));
  // Resolved now, so that it still takes the open connection once the finder has hidden the target.
  const auto call = [this](const std::string& xrl) {
    return world.await<Args>([&](auto done) { router.call(*Xrl::parse(xrl), done); });
  };
  const std::string resolved_ping =
      call("finder/finder/0.2/resolve_xrl?xrl:txt=finder://leaving/sample/0.1/ping")
          ->get<std::vector<std::string>>("resolutions")
          ->at(0);
  sample::Client outgoing(leaving.router, "staying");
  int delivered = 0;
  for (std::uint32_t i = 0; i < 1000; ++i) {
    outgoing.record({.number = i}, [&](const Result<void>& done) { delivered += done ? 1 : 0; });
  }

  std::optional<bool> drained;
  leaving.router.shutdown([&](const Result<void>& done) { drained = done.ok(); }, 1min);
  ASSERT_TRUE(world.run_until([&] { return delivered == 1000 && !ping("leaving"); }));
  EXPECT_EQ(call(resolved_ping).error().note, "the target is shutting down");
  EXPECT_FALSE(drained.has_value());
  leaving.target.release(1);
  ASSERT_TRUE(world.run_until([&] { return drained.has_value() && owed.has_value(); }));
  EXPECT_EQ(drained, true);
  EXPECT_EQ(owed, true);
  EXPECT_EQ(world.await([&](auto done) { outgoing.ping(done); }).error().code, ErrorCode::aborted);
  for (const auto& file : std::filesystem::directory_iterator(world.runtime_dir())) {
    EXPECT_THAT(file.path().string(), Not(HasSubstr("leaving")));
  }
}

TEST_F(Lifecycle, ShuttingDownGivesUpOnACallThatIsNeverAnswered) {
  SampleProcess server(world, world.options());
  std::optional<ErrorCode> ending;
  sample::Client(router, "sample").hold({1}, [&](const Result<sample::HoldReply>& reply) {
    ending = reply.error().code;
  });
  ASSERT_TRUE(world.run_until([&] { return !server.target.held.empty(); }));
  const auto result = world.await([&](auto done) { router.shutdown(done, 20ms); });
  EXPECT_EQ(result.error().code, ErrorCode::timed_out);
  EXPECT_EQ(ending, ErrorCode::aborted);
}

}  // namespace
}  // namespace xipc::test
