// A burst of calls, failures or slow callbacks holds up no timer, and leaves no memory behind.

#include <boost/asio/post.hpp>
#include <thread>

#include "libxipc/asio.hh"
#include "libxipc/tests/load/props.hh"
#include "libxipc/tests/support/heap.hh"

namespace xipc::test {
namespace {

class ABurst : public testing::TestWithParam<std::string> {
 protected:
  Scene scene{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(Load, ABurst, testing::ValuesIn(every_family()), family_name);

TEST_P(ABurst, OfFailuresTakesTurnsAndKeepsItsOrder) {
  constexpr std::size_t sent = 300;
  HelloTimer hello(scene.world, 1ms);
  std::vector<std::size_t> failed;
  const auto fail_slowly = [&](std::size_t number) {
    return [&, number](const Result<sample::HoldReply>& reply) {
      hello.work_for(100us);
      if (!reply) failed.push_back(number);
    };
  };
  for (std::size_t i = 0; i < sent; ++i) scene.client.hold({}, fail_slowly(i));
  scene.run_until([&] { return scene.target().held.size() == sent; });
  const auto never_answered = std::move(scene.target().held);
  scene.server.reset();
  scene.run_until([&] { return !failed.empty(); });
  for (std::size_t i = sent; i < 2 * sent; ++i) scene.client.hold({}, fail_slowly(i));
  scene.run_until([&] { return failed.size() == 2 * sent; });
  EXPECT_LT(hello.most_work_while_due(), 5ms);
  EXPECT_TRUE(std::ranges::is_sorted(failed));
}

TEST_P(ABurst, OfSlowCallbacksAfterQuickOnesDoesNotDelayAShortDeadline) {
  int answered = 0;
  for (int i = 0; i < 5000; ++i) scene.client.ping([&](const Result<void>&) { ++answered; });
  scene.client.hold({}, [](const Result<sample::HoldReply>&) {});
  scene.run_until([&] { return answered == 5000 && !scene.target().held.empty(); });

  int slow_callbacks = 0;
  std::optional<int> slow_before_expiry;
  scene.client.ping([&](const Result<void>&) {
    scene.client.hold(
        {}, [&](const Result<sample::HoldReply>&) { slow_before_expiry = slow_callbacks; },
        {.timeout = 15ms});
  });
  for (int i = 0; i < 20; ++i) {
    scene.client.ping([&](const Result<void>&) {
      ++slow_callbacks;
      if (!slow_before_expiry) std::this_thread::sleep_for(10ms);
    });
  }
  scene.run_until([&] { return slow_before_expiry && slow_callbacks == 20; });
  EXPECT_LE(*slow_before_expiry, 4);
}

/// A completion token with no more state than a callback has.
struct CountingToken {
  using executor_type = boost::asio::io_context::executor_type;
  [[nodiscard]] executor_type get_executor() const { return scene->world.io().get_executor(); }
  void operator()(const Result<void>& reply) const { *succeeded += reply ? 1 : 0; }

  Scene* scene;
  std::size_t* succeeded;
};

TEST(ABurstOfTokenCalls, CostsLittleForEachAndGivesItBack) {
  constexpr std::size_t calls = 100'000;
  Scene scene("unix");
  Router router(scene.world.io(), "eager", scene.options(quick_ticks()));
  sample::Client client(router, "sample");
  const std::vector<std::uint8_t> padding(60);
  scene.target().seen.reserve(calls);
  std::size_t succeeded = 0;
  std::int64_t most = 0;
  const HeapMeter heap;
  boost::asio::post(scene.world.io(), [&] {
    for (std::size_t i = 0; i < calls; ++i) {
      client.record({0, padding}, CountingToken{&scene, &succeeded});
    }
    most = heap.growth();
  });
  scene.run_until([&] { return succeeded == calls; });
  // That counts pages which were never touched, too.
  EXPECT_LT(most / calls, 320);
  scene.run_until([&] { return heap.growth() < most / 20; });
}

namespace this_coro = boost::asio::this_coro;
using Echoing = boost::asio::awaitable<Result<sample::EchoReply>>;

class ACoroutineHandler : public testing::Test {
 protected:
  static constexpr std::string_view slow_text = "slow";

  Scene scene{"unix"};
  Router router{scene.world.io(), "worker", scene.options()};
  sample::Client client{scene.router, "worker"};
};

TEST_F(ACoroutineHandler, StartsAfreshWhateverTheLastOneSet) {
  const auto served = co_serve<sample::EchoMethod>(router, [](const sample::EchoArgs&) -> Echoing {
    const bool throws = co_await this_coro::throw_if_cancelled();
    co_await this_coro::throw_if_cancelled(false);
    co_return sample::EchoReply{throws ? "fresh" : "used"};
  });
  scene.world.await_ready(router);
  std::vector<std::string> texts;
  for (int i = 0; i < 50; ++i) {
    client.echo({}, [&](const Result<sample::EchoReply>& reply) { texts.push_back(reply->text); });
  }
  scene.run_until([&] { return texts.size() == 50; });
  EXPECT_THAT(texts, testing::Each("fresh"));
}

TEST_F(ACoroutineHandler, IsCancelledWithItsCallOnlyIfItAsksAndPassesThatOn) {
  sample::Client behind(router, "sample");
  for (const IfGivenUp wish : {IfGivenUp::cancel, IfGivenUp::finish}) {
    std::optional<int> inner;
    const auto served = co_serve<sample::EchoMethod>(
        router,
        [&](const sample::EchoArgs& args) -> Echoing {
          inner = code_of(co_await behind.hold({}, boost::asio::use_awaitable));
          EXPECT_EQ(args.text, slow_text);
          co_return sample::EchoReply{};
        },
        wish);
    scene.world.await_ready(router);
    const auto reply = scene.world.await<Args>([&](auto done) {
      const auto cancel =
          call_with_token(client, "sample/0.1/echo", Args().add("text", slow_text), done);
      scene.run_until([&] { return !scene.target().held.empty(); });
      cancel();
    });
    EXPECT_EQ(code_of(reply), 230);
    if (wish == IfGivenUp::cancel) {
      scene.run_until([&] { return scene.target().held[0].second.is_given_up(); });
    } else {
      // Its answer shows that the target has read all that came before.
      scene.world.await<Args>([&](auto done) { client.call("common/0.1/get_status", {}, done); })
          .value();
    }
    scene.target().release(1);
    scene.run_until([&] { return inner.has_value(); });
    EXPECT_EQ(inner, wish == IfGivenUp::cancel ? 230 : 100);
  }
}

}  // namespace
}  // namespace xipc::test
