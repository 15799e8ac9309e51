#include "adapter/bridge/daemon_router.hh"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/tests/support/poll_host.hh"
#include "libxipc/tests/support/sample_target.hh"

namespace xipc::adapter {
namespace {

using namespace std::chrono_literals;
using namespace test;
using testing::Each;
using testing::ElementsAre;

constexpr XrlName record{"finder", "sample", "sample/0.1/record"};

class Daemon : public testing::Test {
 protected:
  Daemon() { host.await_ready(server); }

  void start() {
    const auto note = [this](const char* event) {
      return [this, event] {
        events.emplace_back(event);
        if (on_event) on_event();
      };
    };
    daemon.emplace(host.near, "daemon", options,
                   DaemonRouter::Events{note("connected"), note("ready"), note("disconnected")});
  }

  void start_and_finalize() {
    start();
    daemon->finalize();
    ASSERT_TRUE(host.run_until([this] { return daemon->is_ready(); }));
  }

  bool send(std::uint32_t number, const XrlName& name = record) {
    return daemon->send(name, pack(sample::RecordArgs{number, {}}), [this](const Outcome& end) {
      codes.push_back(end.error != nullptr ? end.error->code : ErrorCode::okay);
    });
  }

  void drain() {
    ASSERT_TRUE(host.run_until([this] { return !daemon->has_pending_work(); }));
  }

  ErrorCode call_the_daemon() {
    std::optional<ErrorCode> code;
    Client(server, "daemon").call("common/0.1/get_status", Args(), [&](const Result<Args>& end) {
      code = end ? ErrorCode::okay : end.error().code;
    });
    EXPECT_TRUE(host.run_until([&code] { return code.has_value(); }));
    return code.value();
  }

  PollHost host;
  Router server{host.far.context(), "sample", host.options()};
  SampleTarget target{server};
  RouterOptions options = host.options();
  std::optional<DaemonRouter> daemon;
  std::vector<std::string> events;
  std::function<void()> on_event;
  std::vector<ErrorCode> codes;
};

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
  ASSERT_TRUE(host.run_until([this] { return daemon->is_ready(); }));
  EXPECT_EQ(call_the_daemon(), ErrorCode::okay);
}

TEST_F(Daemon, SendsEarlyCallsInOrderOnceItCanBeCalledBack) {
  start();
  daemon->finalize();
  EXPECT_TRUE(daemon->is_connected());
  ASSERT_TRUE(send(1));
  on_event = [this] { EXPECT_TRUE(target.seen.empty() && send(events.size() + 1)); };
  drain();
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
  EXPECT_EQ(codes.size(), 20);
  EXPECT_THAT(codes, Each(ErrorCode::okay));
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
  ASSERT_TRUE(host.run_until([this] { return !daemon->is_connected(); }));
  host.start_finder();
  ASSERT_TRUE(host.run_until([this] { return server.finder_state() == FinderState::ready; }));

  EXPECT_THAT(events, ElementsAre("connected", "ready", "disconnected"));
  EXPECT_FALSE(daemon->is_ready() || daemon->will_never_be_ready() || send(1));
  EXPECT_EQ(call_the_daemon(), ErrorCode::resolve_failed);
}

TEST_F(Daemon, WaitsForAFinderThatStartsLate) {
  host.stop_finder();
  start();
  daemon->finalize();
  ASSERT_TRUE(host.run_until([this] { return daemon->has_failed_to_connect(); }));
  EXPECT_FALSE(daemon->is_connected() || daemon->will_never_be_ready() || send(1));
  host.start_finder();
  ASSERT_TRUE(host.run_until([this] { return daemon->is_ready(); }));
  EXPECT_FALSE(daemon->has_failed_to_connect());
}

TEST_F(Daemon, GivesUpWithoutAFinderAndFailsItsEarlyCalls) {
  host.stop_finder();
  options.finder_connect_timeout = 20ms;
  start();
  ASSERT_TRUE(send(1));
  ASSERT_TRUE(host.run_until([this] { return daemon->will_never_be_ready() && !codes.empty(); }));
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
    ASSERT_TRUE(host.run_until([this] { return !daemon || daemon->is_ready(); }));
    if (daemon) host.stop_finder();
    ASSERT_TRUE(host.run_until([this] { return !daemon; }));
    EXPECT_EQ(events.size(), last);
  }
}

TEST_F(Daemon, RemembersABoundedNumberOfMethods) {
  MethodCache cache(server);
  const RemoteMethod* const first = &cache.find(record);
  EXPECT_NE(&cache.find({"finder", "other", record.command}), first);
  EXPECT_EQ(&cache.find(record), first);
  for (std::size_t i = 0; i < 3 * MethodCache::capacity; ++i) {
    EXPECT_EQ(cache.find({"finder", "xorpsh-" + std::to_string(i), "a/0.1/b"}).name(), "a/0.1/b");
  }
  EXPECT_LE(cache.size(), MethodCache::capacity);
}

}  // namespace
}  // namespace xipc::adapter
