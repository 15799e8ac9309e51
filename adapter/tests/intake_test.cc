#include "adapter/tests/daemon_fixture.hh"

namespace xipc::adapter {
namespace {

class StartingDaemon : public Daemon {
 protected:
  StartingDaemon() {
    start();
    method = daemon->add_method("a/0.1/b", [this](const PackedArgs& args, RawResponder&& call) {
      served.push_back(ArgsView::check(args)->get<std::uint32_t>("n").value());
      last_served_in = rounds;
      call.reply(ArgsWriter{});
    });
  }

  void call(std::uint32_t number) {
    client.call("a/0.1/b", Args().add("n", number), [this](const Result<Args>& end) {
      codes.push_back(end ? ErrorCode::okay : end.error().code);
    });
  }

  /// The library's own methods do not wait, and this call comes after the others.
  void await_arrival() { ASSERT_EQ(call_the_daemon(), ErrorCode::okay); }

  Client client{server, "daemon"};
  Subscription method;
  std::vector<std::uint32_t> served;
  std::size_t last_served_in = 0;
};

TEST_F(StartingDaemon, ServesNoCallInAPauseAndThenAllInOrder) {
  Subscription pause = loop.intake().pause();
  daemon->finalize();
  run_until([this] { return daemon->is_ready(); });
  call(1);
  call(2);
  await_arrival();
  EXPECT_THAT(served, IsEmpty());

  call(3);
  pause.cancel();
  EXPECT_EQ(loop.timeout(std::nullopt), 0s);
  run_until([this] { return codes.size() == 3; });
  EXPECT_THAT(served, ElementsAre(1, 2, 3));
  EXPECT_THAT(codes, Each(ErrorCode::okay));
}

TEST_F(StartingDaemon, ServesNoCallInTheRoundInWhichAPauseEnds) {
  bool has_run = false;
  Handler handler = loop.intake().guard([&](const PackedArgs&, RawResponder&&) { has_run = true; });
  Subscription pause = loop.intake().pause();
  EventLoop(loop.guest().context()).post([&] {
    pause.cancel();
    handler({}, {});
  });
  loop.take_turn({.is_readable = true});
  EXPECT_FALSE(has_run);
  loop.take_turn({});
  EXPECT_TRUE(has_run);
}

TEST_F(StartingDaemon, SeesThatItIsReadyBeforeItsFirstCall) {
  const Subscription watch = server.watch_class("daemon", [this](const TargetEvent&) { call(1); });
  bool was_paused = false;
  Handler probe = loop.intake().guard([](const PackedArgs&, RawResponder&&) {});
  on_event = [&] {
    probe({}, {});
    was_paused = loop.intake().take_served_count() == 0;
  };
  daemon->finalize();
  run_until([this] { return daemon->is_ready(); });
  EXPECT_TRUE(was_paused);
  const std::size_t first_round_after = rounds;
  run_until([this] { return !served.empty(); });
  EXPECT_GE(last_served_in, first_round_after);
}

TEST_F(StartingDaemon, FailsAWaitingCallWhoseMethodIsRemoved) {
  Subscription pause = loop.intake().pause();
  daemon->finalize();
  run_until([this] { return daemon->is_ready(); });
  call(1);
  await_arrival();
  method.cancel();
  pause.cancel();
  run_until([this] { return !codes.empty(); });
  EXPECT_THAT(served, IsEmpty());
  EXPECT_THAT(codes, ElementsAre(ErrorCode::command_failed));
}

}  // namespace
}  // namespace xipc::adapter
