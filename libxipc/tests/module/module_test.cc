#include "libxipc/module.hh"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <boost/asio/steady_timer.hpp>
#include "interfaces/common_xif.hh"
#include "libxipc/asio.hh"
#include "libxipc/testbed.hh"
#include "libxipc/transports/ip_endpoint.hh"

namespace xipc {
namespace {

namespace common = xif::common_v0_1;
using namespace std::chrono_literals;
using Story = std::vector<std::string>;

class ModuleTest : public testing::Test {
 protected:
  Module& start(ModuleOptions options) {
    module.emplace(bed.io(), "demo", std::move(options));
    following = module->follow("peer", {.ready = [this](const auto& name) { tell(name); },
                                        .lost = [this] { tell("lost"); }});
    module->on_start([this] { tell("start"); }).detach();
    module->on_stop([this] { tell("stop"); }).detach();
    bed.await_ready(module->router());
    EXPECT_EQ(next_events(1), Story{"start"});
    return *module;
  }

  /// It waits for a peer without limit, so that a slow machine changes nothing.
  Module& start() { return start({.router = bed.options(), .peer_patience = 0s}); }

  void tell(std::string event) { story.push_back(std::move(event)); }

  Story next_events(std::size_t count) {
    EXPECT_TRUE(bed.run_until([&] { return story.size() >= count; }));
    return std::exchange(story, {});
  }

  common::GetStatusReply status() {
    return *bed.await<common::GetStatusReply>([this](auto done) { client.get_status(done); });
  }

  bool comes_to_say(std::string_view reason) {
    return bed.run_until([&] {
      const auto reply =
          bed.await<common::GetStatusReply>([this](auto done) { client.get_status(done); });
      return reply && reply->reason == reason;
    });
  }

  std::optional<int> exit_status() {
    EXPECT_TRUE(bed.run_until([this] { return module->exit_status().has_value(); }));
    return module->exit_status();
  }

  Testbed bed;
  Router manager{bed.io(), "manager", bed.options()};
  common::Client client{manager, "demo"};
  Story story;
  std::optional<Module> module;
  Subscription following;
};

TEST_F(ModuleTest, IsReadyWithoutItsPeerAndSaysWhatItLacks) {
  EXPECT_FALSE(start().is_managed());
  EXPECT_EQ(status().status, 3U);
  EXPECT_EQ(status().reason, "Waiting for peer");
  following.cancel();
  EXPECT_EQ(status().reason, "Ready");
}

TEST_F(ModuleTest, LeavesAStatusOfTheProgramsAlone) {
  start().router().set_status(ProcessStatus::not_ready, "Loading");
  const Router peer(bed.io(), "peer", bed.options());
  EXPECT_EQ(next_events(1), Story{peer.instance_name()});
  EXPECT_EQ(status().reason, "Loading");
}

TEST_F(ModuleTest, StartsOnlyOnce) {
  start();
  ASSERT_TRUE(bed.await([this](auto done) { client.startup(done); }));
  module->stop();
  EXPECT_EQ(next_events(1), Story{"stop"});
}

TEST_F(ModuleTest, WaitsForAPeerToBeReady) {
  start();
  Router peer(bed.io(), "peer", bed.options());
  peer.set_status(ProcessStatus::starting);
  ASSERT_TRUE(comes_to_say("Waiting for peer (starting)"));
  EXPECT_EQ(story, Story{});
  peer.set_status(ProcessStatus::ready);
  EXPECT_EQ(next_events(1), Story{peer.instance_name()});
  EXPECT_EQ(status().reason, "Ready");
}

TEST_F(ModuleTest, RunsOutOfPatienceWithAPeerThatIsNotReadyButNeverUsesOneThatHasFailed) {
  start({.router = bed.options(), .peer_patience = 1ns});
  Router peer(bed.io(), "peer", bed.options());
  peer.set_status(ProcessStatus::failed);
  ASSERT_TRUE(comes_to_say("Waiting for peer (failed)"));
  peer.set_status(ProcessStatus::not_ready);
  EXPECT_EQ(next_events(1), Story{peer.instance_name()});
}

TEST_F(ModuleTest, FollowsTheOldestInstance) {
  start();
  std::optional<Router> oldest(std::in_place, bed.io(), "peer", bed.options());
  EXPECT_EQ(next_events(1), Story{oldest->instance_name()});
  std::optional<Router> middle(std::in_place, bed.io(), "peer", bed.options());
  bed.await_ready(*middle);
  middle.reset();
  Router youngest(bed.io(), "peer", bed.options());
  bed.await_ready(youngest);
  oldest.reset();
  EXPECT_EQ(next_events(2), (Story{"lost", youngest.instance_name()}));
}

TEST_F(ModuleTest, OutlivesAFinderAndSuppliesItsPeerAgain) {
  start({.router = bed.options(), .manager_timeout = 1ns});
  const Router peer(bed.io(), "peer", bed.options());
  EXPECT_EQ(next_events(1), Story{peer.instance_name()});
  bed.stop_finder();
  EXPECT_EQ(next_events(1), Story{"lost"});
  bed.start_finder();
  EXPECT_EQ(next_events(1), Story{peer.instance_name()});
}

TEST_F(ModuleTest, LetsAnOldPeerHearOfItsDeathFirstButSuppliesANewOneAtOnce) {
  start({.router = bed.options(), .rejoin_delay = 1h});
  std::optional<Router> peer(std::in_place, bed.io(), "peer", bed.options());
  EXPECT_EQ(next_events(1), Story{peer->instance_name()});
  bed.start_finder();
  EXPECT_EQ(next_events(1), Story{"lost"});
  ASSERT_TRUE(comes_to_say("Waiting for peer (catching up)"));
  EXPECT_EQ(story, Story{});
  peer.emplace(bed.io(), "peer", bed.options());
  EXPECT_EQ(next_events(1), Story{peer->instance_name()});
}

TEST_F(ModuleTest, StopsWithAFinderThatItMayNotRejoin) {
  RouterOptions options = bed.options();
  options.rejoin_finder = false;
  start({.router = options});
  bed.stop_finder();
  EXPECT_EQ(exit_status(), 1);
  EXPECT_EQ(bed.logged("the finder has gone"), 1U);
}

TEST_F(ModuleTest, LetsGoOfTheManagersPortAndLeavesIfItsFinderStaysAway) {
  bed.stop_finder();
  const int leaked = ::socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  const auto address = *IpEndpoint{"127.0.0.1", bed.options().finder.port}.to_socket_address();
  ASSERT_EQ(::setsockopt(leaked, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), 0);
  ASSERT_EQ(::bind(leaked, address.get(), address.size), 0);
  bed.start_finder();

  module.emplace(bed.io(), "demo", ModuleOptions{.router = bed.options(), .manager_timeout = 1ns});
  EXPECT_TRUE(module->is_managed());
  // The number may be in use again, but then for a descriptor that closes on exec.
  EXPECT_NE(::fcntl(leaked, F_GETFD), 0);
  bed.await_ready(module->router());
  bed.stop_finder();
  EXPECT_EQ(exit_status(), 1);
  EXPECT_EQ(bed.logged("has not come back"), 1U);
}

TEST_F(ModuleTest, KnowsAnAdaptedManagerByAVariableThatItsChildrenDoNotInherit) {
  ::setenv("XIPC_UNDER_MANAGER", "1", 1);
  module.emplace(bed.io(), "demo", ModuleOptions{.router = bed.options()});
  EXPECT_TRUE(module->is_managed());
  EXPECT_EQ(::getenv("XIPC_UNDER_MANAGER"), nullptr);
}

TEST_F(ModuleTest, AnswersShutdownAndThenStops) {
  start();
  ASSERT_TRUE(bed.await([this](auto done) { client.shutdown(done); }));
  EXPECT_EQ(exit_status(), 0);
  EXPECT_EQ(story, Story{"stop"});
}

TEST_F(ModuleTest, StopsThoughALastCallIsNeverAnswered) {
  std::vector<RawResponder> held;
  const auto hold = serve(manager, "a/1/hold", [&held](ArgsView, RawResponder responder) {
    held.push_back(std::move(responder));
  });
  bed.await_ready(manager);
  Client holder(start().router(), "manager");
  const auto last_call =
      module->on_stop([&holder] { holder.call("a/1/hold", {}, [](const Result<Args>&) {}); });
  module->stop();
  EXPECT_EQ(exit_status(), 0);
  EXPECT_EQ(bed.logged("calls were still pending"), 1U);
}

TEST_F(ModuleTest, KeepsTheFirstFailingStatus) {
  start().stop();
  module->stop(3);
  module->stop(4);
  EXPECT_EQ(exit_status(), 3);
  EXPECT_EQ(story, Story{"stop"});
}

TEST_F(ModuleTest, AHookThatThrowsHoldsUpNeitherTheNextNorTheStop) {
  start().on_stop([] { throw std::logic_error("hook"); }).detach();
  module->on_stop([this] { tell("next"); }).detach();
  module->stop();
  EXPECT_THROW(exit_status(), std::logic_error);
  EXPECT_EQ(exit_status(), 0);
  EXPECT_EQ(story, (Story{"stop", "next"}));
}

TEST_F(ModuleTest, MayBeDestroyedWhenItHasStopped) {
  start().on_stopped([this] { module.reset(); }).detach();
  module->stop();
  EXPECT_TRUE(bed.run_until([this] { return !module; }));
}

TEST_F(ModuleTest, ASecondOfTheClassWaitsForTheFirstToGo) {
  start();
  Module second(bed.io(), "demo", {.router = bed.options()});
  const auto is = [&second](FinderState state) {
    return [&second, state] { return second.router().finder_state() == state; };
  };
  ASSERT_TRUE(bed.run_until(is(FinderState::refused)));
  module->stop();
  EXPECT_TRUE(bed.run_until(is(FinderState::ready)));
}

TEST_F(ModuleTest, LeavesOtherSocketsThatHaveTheFindersPortNumber) {
  const std::uint16_t port = bed.options().finder.port;
  for (const auto& [type, host] :
       {std::pair(SOCK_DGRAM, "127.0.0.1"), {SOCK_STREAM, "127.0.0.2"}}) {
    const Descriptor inherited(::socket(AF_INET, type, 0));
    const auto address = *IpEndpoint{host, port}.to_socket_address();
    ASSERT_EQ(::bind(inherited.get(), address.get(), address.size), 0);
    EXPECT_FALSE(Module(bed.io(), "demo", {.router = bed.options()}).is_managed());
    EXPECT_EQ(::fcntl(inherited.get(), F_GETFD), 0);
  }
}

boost::asio::awaitable<void> sleep_for(Duration time) {
  boost::asio::steady_timer timer(co_await boost::asio::this_coro::executor, time);
  co_await timer.async_wait(boost::asio::use_awaitable);
}

TEST_F(ModuleTest, AStopMayTakeItsTimeAndStillMakeCalls) {
  common::Client peer(start({.router = bed.options(), .stop_timeout = 1h}).router(), "manager");
  const auto last_words = module->on_stop([&]() -> boost::asio::awaitable<void> {
    co_await sleep_for(50ms);
    tell((co_await peer.get_target_name(boost::asio::use_awaitable))->name);
  });
  Subscription delay = module->delay_stop();
  module->stop();
  EXPECT_EQ(next_events(2), (Story{"stop", "manager"}));
  EXPECT_EQ(status().reason, "Shutting down");
  delay.cancel();
  EXPECT_EQ(exit_status(), 0);
}

TEST_F(ModuleTest, EndsItsCoroutinesWhenAStopTakesTooLong) {
  module.emplace(bed.io(), "demo", ModuleOptions{.router = bed.options(), .stop_timeout = 10ms});
  const auto endless = [this]() -> boost::asio::awaitable<void> {
    const Subscription at_end([this] { tell("ended"); });
    tell("begun");
    co_await sleep_for(1h);
    tell("woken");
  };
  module->on_start(endless).detach();
  module->on_stop(endless).detach();
  EXPECT_EQ(next_events(1), Story{"begun"});
  module->stop();
  EXPECT_EQ(next_events(3), (Story{"begun", "ended", "ended"}));
  EXPECT_EQ(exit_status(), 0);
  EXPECT_EQ(bed.logged("outlast stop_timeout"), 1U);
}

}  // namespace
}  // namespace xipc
