// Asio's completion tokens, coroutine handlers, and routers on several threads.

// Under a sanitizer, GCC 12 takes the empty allocator in Asio's use_future for uninitialised.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <boost/asio/as_tuple.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_future.hpp>
#include <thread>

#include "libxipc/asio.hh"
#include "libxipc/tests/support/sample_target.hh"

namespace xipc::test {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using asio::use_awaitable;
using testing::ElementsAre;
using testing::HasSubstr;

class Tokens : public testing::Test {
 protected:
  template <typename T>
  T run(asio::awaitable<T> coroutine) {
    auto result = asio::co_spawn(world.io(), std::move(coroutine), asio::use_future);
    EXPECT_TRUE(world.run_until([&] { return result.wait_for(0s) == std::future_status::ready; }));
    return result.get();
  }

  World world;
  SampleProcess server{world, world.options()};
  std::optional<Router> router{std::in_place, world.io(), "caller", world.options()};
  sample::Client client{*router, "sample"};
};

/// The two forms that GCC 12 compiles rightly: views in braces, and a struct with a name.
asio::awaitable<std::vector<std::string>> echo_and_sort(sample::Client& client) {
  const std::string text(100, 'z');
  const auto echoed = co_await client.echo({.text = text}, use_awaitable);
  const std::vector<std::string_view> words{echoed->text, "a"};
  const sample::SortArgs args{.words = words};
  co_return (co_await client.sort(args, use_awaitable))->words;
}

TEST_F(Tokens, ACoroutineGetsOwnedValues) {
  EXPECT_THAT(run(echo_and_sort(client)), ElementsAre("a", std::string(100, 'z')));
}

TEST_F(Tokens, ADeferredCallCopiesItsArgumentsAndStartsLater) {
  auto later = client.echo({std::string(100, 'd')}, asio::deferred);
  later = client.echo({std::string(1000, 'd')}, asio::deferred);
  const auto copy = later;
  later = copy;
  auto never = client.record({.number = 1}, asio::deferred);
  const auto reply = world.await<sample::EchoReply>([&](auto done) { std::move(later)(done); });
  EXPECT_EQ(reply->text, std::string(1000, 'd'));
  EXPECT_TRUE(server.target.seen.empty());
}

TEST_F(Tokens, AndPlainCallbacksShareOneOrder) {
  ASSERT_TRUE(world.await([&](auto done) { client.record({.number = 0}, done); }));
  const auto first = client.record({.number = 1}, asio::use_future);
  ASSERT_TRUE(world.await([&](auto done) { client.record({.number = 2}, done); }));
  EXPECT_THAT(server.target.seen, ElementsAre(0, 1, 2));
}

TEST_F(Tokens, AHandlerRunsOnItsOwnExecutor) {
  asio::io_context other;
  std::string text;
  client.echo({"elsewhere"}, asio::bind_executor(other, [&text](Result<sample::EchoReply> reply) {
                text = reply->text;
              }));
  ASSERT_TRUE(world.await([&](auto done) { client.ping(done); }));
  EXPECT_EQ(text, "");
  other.run();
  EXPECT_EQ(text, "elsewhere");
}

TEST_F(Tokens, ACancelledCallEndsOnceAsAborted) {
  asio::cancellation_signal signal;
  std::vector<ErrorCode> endings;
  client.hold(
      {1}, asio::bind_cancellation_slot(signal.slot(), [&](const Result<sample::HoldReply>& reply) {
        endings.push_back(reply.error().code);
      }));
  ASSERT_TRUE(world.run_until([&] { return !server.target.held.empty(); }));
  signal.emit(asio::cancellation_type::terminal);
  ASSERT_TRUE(world.run_until([&] { return !endings.empty(); }));
  server.target.release(1);
  ASSERT_TRUE(world.await([&](auto done) { client.ping(done); }));
  EXPECT_THAT(endings, ElementsAre(ErrorCode::aborted));
}

TEST_F(Tokens, ADeadlineEndsACallWith211) {
  EXPECT_EQ(run(client.hold({1}, use_awaitable, {.timeout = 10ms})).error().code,
            ErrorCode::timed_out);
  // The connection is open by now, and keeps the deadline itself.
  client.hold({1}, [](const Result<sample::HoldReply>&) {});
  ASSERT_TRUE(run(client.ping(use_awaitable)));
  EXPECT_EQ(run(client.hold({2}, use_awaitable, {.timeout = 10ms})).error().to_string(),
            "sample/0.1/hold: 211 Reply timed out: gave up after 10 ms");
}

TEST_F(Tokens, EndAsAbortedWhenTheirRouterIsDestroyed) {
  auto sent = client.hold({1}, asio::use_future);
  auto waiting = router->wait_for_target("nobody", asio::use_future);
  ASSERT_TRUE(world.run_until([&] { return !server.target.held.empty(); }));
  router.reset();
  EXPECT_EQ(sent.get().error().to_string(),
            "sample/0.1/hold: 230 Aborted: the router was destroyed");
  EXPECT_EQ(waiting.get().error().code, ErrorCode::aborted);
  EXPECT_EQ(run(client.ping(use_awaitable)).error().code, ErrorCode::aborted);
}

asio::awaitable<void> wait_for_ever(asio::io_context& io, RouterOptions options,
                                    std::shared_ptr<int> /*witness*/) {
  Router router(io, "in_a_frame", std::move(options));
  std::ignore = co_await router.wait_for_target("nobody", use_awaitable);
}

TEST_F(Tokens, ACoroutineThatOwnsItsRouterGoesWithItsIoContext) {
  const auto witness = std::make_shared<int>();
  {
    asio::io_context io;
    asio::co_spawn(io, wait_for_ever(io, world.options(), witness),
                   [](const std::exception_ptr&) {});
    io.poll();
    EXPECT_EQ(witness.use_count(), 2);
  }
  EXPECT_EQ(witness.use_count(), 1);
}

TEST_F(Tokens, GoThroughWhenThereIsNoRoom) {
  RouterOptions options = world.options();
  options.limits.max_queued_calls = 2;
  Router narrow(world.io(), "narrow", options);
  sample::Client narrow_client(narrow, "sample");
  for (std::uint32_t i = 0; i < 5; ++i) std::ignore = narrow_client.hold({i}, asio::use_future);
  ASSERT_TRUE(world.run_until([&] { return server.target.held.size() == 5; }));
  auto room = narrow_client.wait_for_room(asio::use_future);
  ASSERT_TRUE(world.run_until([&] {
    server.target.release(1);
    return room.wait_for(0s) == std::future_status::ready && server.target.seen.size() == 5;
  }));
  EXPECT_THAT(server.target.seen, ElementsAre(0, 1, 2, 3, 4));
}

TEST_F(Tokens, ACoroutineHandlerKeepsItsArgumentsAndMayThrow) {
  Router proxy(world.io(), "proxy", world.options());
  sample::Client behind(proxy, "sample");
  const auto served = co_serve<sample::EchoMethod>(
      proxy, [&behind](const sample::EchoArgs& args) -> asio::awaitable<Result<sample::EchoReply>> {
        (co_await behind.ping(use_awaitable)).value();
        if (args.text.empty()) throw std::runtime_error("nothing to echo");
        co_return co_await behind.echo(args, use_awaitable);
      });
  world.await_ready(proxy);

  sample::Client through(*router, "proxy");
  EXPECT_EQ(run(through.echo({"kept"}, use_awaitable))->text, "kept");
  const Error error = run(through.echo({""}, use_awaitable)).error();
  EXPECT_EQ(error.code, ErrorCode::command_failed);
  EXPECT_THAT(error.note, HasSubstr("nothing to echo"));
}

/// Echoes a text that starts with `!` only after a pause.
asio::awaitable<Result<sample::EchoReply>> echo_now_or_later(const sample::EchoArgs& args) {
  if (args.text.starts_with('!')) {
    asio::steady_timer pause(co_await asio::this_coro::executor, 1ms);
    co_await pause.async_wait(use_awaitable);
  }
  co_return sample::EchoReply{std::string(args.text)};
}

/// Echoes a text that starts with `!` only once the gate is cancelled.
asio::awaitable<Result<sample::EchoReply>> echo_now_or_at(asio::steady_timer& gate,
                                                          const sample::EchoArgs& args) {
  if (args.text.starts_with('!')) co_await gate.async_wait(asio::as_tuple(use_awaitable));
  if (args.text.ends_with('?')) throw std::runtime_error("a question");
  co_return sample::EchoReply{std::string(args.text)};
}

TEST_F(Tokens, CoroutineHandlersStartInOrderAndKeepTheirOwnArguments) {
  Router echoer(world.io(), "echoer", world.options());
  std::vector<std::string> started;
  asio::steady_timer gate(world.io(), asio::steady_timer::time_point::max());
  const auto served = co_serve<sample::EchoMethod>(echoer, [&](const sample::EchoArgs& args) {
    started.emplace_back(args.text);
    return echo_now_or_at(gate, args);
  });
  world.await_ready(echoer);

  const std::vector<std::string> texts{"a", "!b", "c", "d?", "!e?", "!f", "g"};
  std::vector<std::string> answers;
  sample::Client caller(*router, "echoer");
  for (const std::string& text : texts) {
    const auto note = [&answers](const Result<sample::EchoReply>& reply) {
      answers.push_back(reply ? reply->text : std::to_string(static_cast<int>(reply.error().code)));
    };
    caller.echo({text}, note);
  }
  const Args wrong = Args().add("text", 1);
  EXPECT_EQ(run(caller.call("sample/0.1/echo", wrong, use_awaitable)).error().code,
            ErrorCode::bad_args);
  gate.cancel();
  ASSERT_TRUE(world.run_until([&] { return answers.size() == texts.size(); }));
  EXPECT_EQ(started, texts);
  EXPECT_THAT(answers, ElementsAre("a", "c", "102", "g", "!b", "102", "!f"));
}

TEST_F(Tokens, ACoroutineHandlerGoesWithItsRouterAndLeavesNoWork) {
  for (const bool runs_on : {true, false}) {
    const auto witness = std::make_shared<int>();
    asio::io_context io;
    std::optional<Router> echoer(std::in_place, io, "echoer", world.options());
    bool has_served = false;
    co_serve<sample::EchoMethod>(*echoer, [&has_served, witness](const sample::EchoArgs& args) {
      has_served = true;
      return echo_now_or_later(args);
    }).detach();
    sample::Client caller(*router, echoer->instance_name());
    echoer->wait_until_ready([&caller](const Result<void>&) {
      caller.echo({"a"}, [](const Result<sample::EchoReply>&) {});
    });
    ASSERT_TRUE(world.run_until([&] { return io.poll_one(), has_served; }));
    echoer.reset();
    EXPECT_EQ(witness.use_count(), 1);
    if (runs_on) io.run();
  }
}

asio::awaitable<Result<sample::EchoReply>> echo_on(asio::thread_pool& pool,
                                                   const sample::EchoArgs& args) {
  co_await asio::post(asio::bind_executor(pool, use_awaitable));
  co_return sample::EchoReply{pool.get_executor().running_in_this_thread() ? std::string(args.text)
                                                                           : ""};
}

TEST_F(Tokens, ACoroutineHandlerMayEndOnAnotherThread) {
  asio::thread_pool pool(1);
  Router echoer(world.io(), "echoer", world.options());
  const auto served = co_serve<sample::EchoMethod>(
      echoer, [&pool](const sample::EchoArgs& args) { return echo_on(pool, args); });
  world.await_ready(echoer);
  sample::Client caller(*router, "echoer");
  int echoed = 0;
  for (int i = 0; i < 200; ++i) {
    caller.echo({"far"}, [&](const Result<sample::EchoReply>& reply) {
      echoed += reply->text == "far" ? 1 : 0;
    });
  }
  EXPECT_TRUE(world.run_until([&] { return echoed == 200; }));
  pool.join();
}

TEST(AsioAddresses, ConvertBothWays) {
  EXPECT_EQ(to_asio(*Ipv4Net::parse("192.0.2.0/24")).to_string(), "192.0.2.0/24");
  EXPECT_EQ(to_asio(*Ipv6Net::parse("2001:db8::/32")).to_string(), "2001:db8::/32");
  EXPECT_EQ(from_asio(asio::ip::make_network_v4("192.0.2.9/24")).to_string(), "192.0.2.0/24");
  EXPECT_EQ(from_asio(asio::ip::make_network_v6("2001:db8::9/64")).to_string(), "2001:db8::/64");
}

class Threads : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Router, Threads, testing::ValuesIn(every_family()),
                         [](const auto& about) { return about.param; });

TEST_P(Threads, FuturesFromOtherThreadsReachATargetOnAThird) {
  World world;
  const SampleProcess server(world, world.options(GetParam()));
  asio::io_context io;
  RouterOptions options = world.options();
  options.log_sink = {};
  Router router(io, "caller", options);
  sample::Client client(router, "sample");

  std::atomic<int> right_answers = 0;
  std::atomic<int> finished = 0;
  const auto make_calls = [&] {
    for (std::uint32_t i = 0; i < 300; ++i) {
      const auto reply = client.add({i, 1}, asio::use_future, {.timeout = 1min}).get();
      right_answers += reply && reply->sum == i + 1 ? 1 : 0;
    }
    if (++finished == 2) std::ignore = router.shutdown(asio::use_future).get();
  };
  {
    const std::jthread runner([&] {
      io.run();
      ++finished;
    });
    const std::jthread first(make_calls);
    const std::jthread second(make_calls);
    EXPECT_TRUE(world.run_until([&] { return finished == 3; }, 2min));
  }
  EXPECT_EQ(right_answers, 600);
}

}  // namespace
}  // namespace xipc::test
