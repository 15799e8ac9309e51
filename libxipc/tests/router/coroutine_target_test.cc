#include <gtest/gtest.h>

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>

#include "libxipc/asio.hh"
#include "libxipc/tests/support/sample_target.hh"

namespace xipc::test {
namespace {

/// Each call of echo waits at a gate.
class GatedTarget : public sample::Target {
 public:
  struct Tally {
    int waiting = 0;
    int resumed = 0;
    int ended = 0;
  };

  GatedTarget(Router& router, Tally& tally, IfGivenUp if_given_up = IfGivenUp::finish)
      : Target(router, if_given_up),
        tally_(tally),
        gate_(router.context(), std::chrono::hours(1)) {}

  void open() { gate_.cancel(); }

 private:
  CoResult<sample::EchoReply> co_echo(const sample::EchoArgs& args) override {
    const Subscription at_end([&tally = tally_] { ++tally.ended; });
    ++tally_.waiting;
    boost::system::error_code opened;
    co_await gate_.async_wait(boost::asio::redirect_error(boost::asio::use_awaitable, opened));
    ++tally_.resumed;
    co_return sample::EchoReply{std::string(args.text)};
  }

  CoResult<void> co_ping() override { return fail_to_ping(); }

  static boost::asio::awaitable<Result<void>> fail_to_ping() {
    co_await boost::asio::this_coro::executor;
    throw std::runtime_error("no ping");
  }

  Result<sample::AddReply> add(const sample::AddArgs& args) override {
    return sample::AddReply{args.a + args.b};
  }

  Tally& tally_;
  boost::asio::steady_timer gate_;
};

class CoroutineOverrides : public testing::Test {
 protected:
  void echo(const std::string& text, CallOptions options = {}) {
    client.echo(
        {text}, [this](const Result<sample::EchoReply>& reply) { replies.push_back(reply); },
        options);
  }

  World world;
  Router server{world.io(), "sample", world.options()};
  GatedTarget::Tally tally;
  std::optional<GatedTarget> target{std::in_place, server, tally};
  Router caller{world.io(), "caller", world.options()};
  sample::Client client{caller, "sample"};
  std::vector<Result<sample::EchoReply>> replies;

  CoroutineOverrides() { world.await_ready(server); }
};

TEST_F(CoroutineOverrides, KeepTheirArgumentsWhileOtherCallsComeAndGo) {
  for (int i = 0; i < 20; ++i) {
    echo("call " + std::to_string(i));
    EXPECT_EQ(world.await<sample::AddReply>([&](auto done) { client.add({2, 3}, done); })->sum, 5U);
  }
  EXPECT_EQ(tally.waiting, 20);
  target->open();
  ASSERT_TRUE(world.run_until([&] { return replies.size() == 20; }));
  for (int i = 0; i < 20; ++i)
    EXPECT_EQ(*replies[i], sample::EchoReply{"call " + std::to_string(i)});
}

TEST_F(CoroutineOverrides, AnswerAnExceptionWith102) {
  const Error error = world.await([&](auto done) { client.ping(done); }).error();
  EXPECT_EQ(error.code, ErrorCode::command_failed);
  EXPECT_NE(error.note.find("no ping"), std::string::npos);
}

TEST_F(CoroutineOverrides, AreNeverResumedOnceTheirTargetHasGone) {
  echo("late");
  ASSERT_TRUE(world.run_until([&] { return tally.waiting == 1; }));
  target.reset();
  ASSERT_TRUE(world.run_until([&] { return !replies.empty() && tally.ended == 1; }));
  EXPECT_EQ(tally.resumed, 0);
  EXPECT_EQ(replies[0].error().code, ErrorCode::command_failed);
}

TEST_F(CoroutineOverrides, AreCancelledWithTheirCallsIfTheTargetOptsIn) {
  target.emplace(server, tally, IfGivenUp::cancel);
  world.await_ready(server);
  boost::asio::cancellation_signal signal;
  client.echo({"x"}, boost::asio::bind_cancellation_slot(signal.slot(), [](const auto&) {}));
  ASSERT_TRUE(world.run_until([&] { return tally.waiting == 1; }));
  signal.emit(boost::asio::cancellation_type::terminal);
  EXPECT_TRUE(world.run_until([&] { return tally.ended == 1; }));
}

}  // namespace
}  // namespace xipc::test
