#include "adapter/tests/daemon_fixture.hh"

namespace xipc::adapter {
namespace {

TEST_F(Daemon, HearsConnectedBeforeReady) {
  start_and_finalize();
  EXPECT_THAT(events, ElementsAre("connected", "ready"));
  EXPECT_EQ(call_the_daemon(), ErrorCode::okay);
}

TEST_F(Daemon, CanCallButNotBeFoundUntilItIsFinalized) {
  start();
  ASSERT_TRUE(send(1));
  drain();
  EXPECT_THAT(codes, ElementsAre(ErrorCode::okay));
  EXPECT_THAT(events, ElementsAre("connected"));
  EXPECT_EQ(call_the_daemon(), ErrorCode::resolve_failed);

  daemon->finalize();
  run_until([this] { return daemon->is_ready(); });
  EXPECT_EQ(call_the_daemon(), ErrorCode::okay);
}

TEST_F(Daemon, SendsEarlyCallsInOrderOnceItCanBeCalledBack) {
  start();
  daemon->finalize();
  EXPECT_TRUE(daemon->is_connected());
  ASSERT_TRUE(send(1));
  on_event = [this] { EXPECT_TRUE(target.seen.empty() && send(events.size() + 1)); };
  run_until([this] { return codes.size() == 3; });
  EXPECT_THAT(target.seen, ElementsAre(1, 2, 3));
}

TEST_F(Daemon, SeesAFullQueueAsAFalseAndNeverAsAnError) {
  options.limits.max_queued_calls = 10;
  start();
  daemon->finalize();
  for (std::uint32_t accepted = 0; accepted < 20;) {
    while (send(accepted)) ++accepted;
    drain();
  }
  EXPECT_GE(codes.size(), 20);
  EXPECT_THAT(codes, Each(ErrorCode::okay));
}

TEST_F(Daemon, HearsOfEveryEarlyCallThatItWasToldIsTaken) {
  options.limits.max_queued_bytes = 1000;
  start();
  daemon->finalize();
  std::vector<std::uint32_t> sent;
  while (send(sent.size())) sent.push_back(sent.size());
  on_event = [&] {
    while (send(sent.size())) sent.push_back(sent.size());
  };
  run_until([this] { return daemon->is_ready(); });
  drain();
  EXPECT_THAT(codes, Each(ErrorCode::okay));
  EXPECT_EQ(target.seen, sent);
}

TEST_F(Daemon, KeepsOneOrderForAClassAndItsInstance) {
  start_and_finalize();
  const XrlName by_instance{"finder", server.instance_name(), record.command};
  ASSERT_TRUE(send(1));
  drain();
  // Only the class has been resolved.
  ASSERT_TRUE(send(2, by_instance) && send(3) && send(4, by_instance) && send(5));
  drain();
  EXPECT_THAT(target.seen, ElementsAre(1, 2, 3, 4, 5));
}

TEST_F(Daemon, IsNotHeldUpByACallToAnotherClass) {
  Router stuck(host.near.context(), "stuck", host.options("shm"));
  host.await_ready(stuck);
  start_and_finalize();
  // Nothing runs the near loop from here on, so the handshake never ends.
  ASSERT_TRUE(send(1, {"finder", "stuck", "common/0.1/get_status"}) && send(2));
  run_until([this] { return !codes.empty(); });
  EXPECT_THAT(target.seen, ElementsAre(2));
  EXPECT_THAT(codes, ElementsAre(ErrorCode::okay));
}

TEST_F(Daemon, HasPendingWorkForACallThatWaitsForTheFinderAndNotForOneThatWasSent) {
  start_and_finalize();
  ASSERT_TRUE(send(1));
  EXPECT_FALSE(daemon->has_pending_work()) << "no target is connected";
  drain();

  peers_are_stopped = true;
  while (send(2)) {
  }
  EXPECT_FALSE(daemon->has_pending_work());
  peers_are_stopped = false;
  drain();

  ASSERT_TRUE(send(3, {"finder", "sample", "sample/0.1/ping"}));
  EXPECT_TRUE(daemon->has_pending_work());
  drain();
  EXPECT_FALSE(daemon->has_pending_work());
}

TEST_F(Daemon, LetsItsTasksEndOnceItHasWaitedForTheFinderButNotForEver) {
  start_and_finalize();
  loop.take_turn({.host_has_task = true});
  EXPECT_FALSE(daemon->has_pending_work());
  ASSERT_TRUE(send(1));
  EXPECT_TRUE(daemon->has_pending_work());
  EXPECT_EQ(loop.timeout(std::nullopt), 0s);
  drain();
  EXPECT_FALSE(daemon->has_pending_work());

  run_until([this] {
    loop.take_turn({.host_has_task = true});
    return !daemon->has_pending_work();
  });
}

TEST_F(Daemon, HasPendingWorkUntilAReplyIsWritten) {
  start();
  RawResponder owed;
  const Subscription method = daemon->add_method(
      "a/0.1/b", [&owed](const PackedArgs&, RawResponder&& call) { owed = std::move(call); });
  daemon->finalize();
  run_until([this] { return daemon->is_ready(); });
  Client(server, "daemon").call("a/0.1/b", Args(), [](const Result<Args>&) {});
  run_until([&owed] { return static_cast<bool>(owed); });

  EXPECT_FALSE(daemon->has_pending_work());
  owed.reply(ArgsWriter{});
  EXPECT_TRUE(daemon->has_pending_work());
  loop.take_turn({});
  EXPECT_FALSE(daemon->has_pending_work());
}

TEST_F(Daemon, TakesATimeoutOfZeroForNoLimit) {
  host.stop_finder();
  options.finder_connect_timeout = {};
  start();
  daemon->finalize();
  run_until([this] { return daemon->has_failed_to_connect(); });
  host.start_finder();
  run_until([this] { return daemon->is_ready() || daemon->will_never_be_ready(); });
  EXPECT_TRUE(daemon->is_ready());
}

TEST_F(Daemon, TakesTheManagersWayOfSplittingAName) {
  start_and_finalize();
  ASSERT_TRUE(send(7, {"finder", "sample/sample/0.1", "record"}));
  drain();
  EXPECT_THAT(target.seen, ElementsAre(7));
}

TEST_F(Daemon, LosesItsFinderForGood) {
  start_and_finalize();
  host.stop_finder();
  run_until([this] { return !daemon->is_connected(); });
  host.start_finder();
  run_until([this] { return server.finder_state() == FinderState::ready; });

  EXPECT_THAT(events, ElementsAre("connected", "ready", "disconnected"));
  EXPECT_TRUE(daemon->is_ready());
  EXPECT_FALSE(daemon->will_never_be_ready() || send(1));
  EXPECT_EQ(call_the_daemon(), ErrorCode::resolve_failed);
}

TEST_F(Daemon, ThatOutlivesItsFinderGoesOnWithTheMethodsThatItHasUsed) {
  start_and_finalize();
  daemon->outlive_finder_if([] { return true; });
  ASSERT_TRUE(send(1));
  drain();
  host.stop_finder();
  run_until([this] { return daemon->router().finder_state() == FinderState::lost; });

  ASSERT_TRUE(send(2, {"finder", "sample", "sample/0.1/ping"}) && send(3));
  drain();
  EXPECT_THAT(codes, ElementsAre(ErrorCode::okay, ErrorCode::no_finder, ErrorCode::okay));
  EXPECT_THAT(events, ElementsAre("connected", "ready"));
  EXPECT_TRUE(daemon->is_connected());
}

TEST_F(Daemon, WaitsForAFinderThatStartsLate) {
  host.stop_finder();
  start();
  daemon->finalize();
  run_until([this] { return daemon->has_failed_to_connect(); });
  EXPECT_FALSE(daemon->is_connected() || daemon->will_never_be_ready() || send(1));
  host.start_finder();
  run_until([this] { return daemon->is_ready(); });
  EXPECT_FALSE(daemon->has_failed_to_connect());
}

TEST_F(Daemon, GivesUpWithoutAFinderAndFailsItsEarlyCalls) {
  host.stop_finder();
  options.finder_connect_timeout = 20ms;
  start();
  ASSERT_TRUE(send(1));
  run_until([this] { return daemon->will_never_be_ready() && !codes.empty(); });
  EXPECT_THAT(codes, ElementsAre(ErrorCode::no_finder));
  EXPECT_THAT(events, ElementsAre());
}

TEST_F(Daemon, MayBeDestroyedByEachEvent) {
  for (std::size_t last = 1; last <= 3; ++last) {
    events.clear();
    on_event = [this, last] {
      if (events.size() == last) daemon.reset();
    };
    start();
    daemon->finalize();
    run_until([this] { return !daemon || daemon->is_ready(); });
    if (daemon) host.stop_finder();
    run_until([this] { return !daemon; });
    EXPECT_EQ(events.size(), last);
  }
}

TEST_F(Daemon, RemembersABoundedNumberOfMethods) {
  MethodCache cache(server);
  const auto first = cache.find(record);
  EXPECT_NE(cache.find({"finder", "other", record.command}), first);
  EXPECT_EQ(cache.find(record), first);
  for (std::size_t i = 0; i < 3 * MethodCache::capacity; ++i) {
    const std::string shell = "xorpsh-" + std::to_string(i);
    EXPECT_EQ(cache.find({"finder", shell, "a/0.1/b"})->target, shell);
  }
  EXPECT_LE(cache.size(), MethodCache::capacity);
}

}  // namespace
}  // namespace xipc::adapter
