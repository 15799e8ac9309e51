// Handlers keep the executor and cancellation slot that Asio associates with them, and one
// io_context is for one thread at a time.

#include <boost/asio/any_completion_handler.hpp>
#include <boost/asio/append.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/prepend.hpp>
#include <thread>

#include "libxipc/asio.hh"
#include "libxipc/tests/load/props.hh"

namespace xipc::test {
namespace {

namespace asio = boost::asio;
using Held = Result<sample::HoldReply>;

/// A user's own operation, which passes on to `start` whatever handler Asio makes of its token.
template <typename Outcome, typename Token, typename Start>
void pass_on(Token token, Start start) {
  asio::async_initiate<Token, void(Outcome)>(std::move(start), token);
}

class APassedOnHandler : public testing::Test {
 protected:
  /// A function for `other` to run, which takes an outcome and the number that adapters add.
  auto bound() {
    const auto note = [this](const auto&... values) {
      const auto take = [this]<typename T>(const T& value) {
        if constexpr (!std::is_same_v<T, int>) code = code_of(value);
      };
      (take(values), ...);
      ran_on_other = other.get_executor().running_in_this_thread();
    };
    return asio::bind_cancellation_slot(signal.slot(), asio::bind_executor(other, note));
  }

  void expect_on_its_executor(int expected) {
    ASSERT_TRUE(scene.world.run_until(
        [this] {
          other.restart();
          other.poll();
          return code.has_value();
        },
        patience));
    EXPECT_EQ(std::exchange(code, std::nullopt), expected);
    EXPECT_TRUE(ran_on_other);
  }

  void answer() {
    scene.run_until([this] { return !scene.target().held.empty(); });
    scene.target().release(1);
  }

  void cancel() { signal.emit(asio::cancellation_type::terminal); }

  auto holding() {
    return [this](auto handler) { scene.client.hold({1}, std::move(handler)); };
  }

  asio::io_context other;
  asio::cancellation_signal signal;
  Scene scene{"unix"};
  std::optional<int> code;
  bool ran_on_other = false;
};

TEST_F(APassedOnHandler, RunsOnItsExecutor) {
  pass_on<Held>(asio::append(bound(), 1), holding());
  answer();
  expect_on_its_executor(100);

  pass_on<Held>(asio::prepend(bound(), 1), holding());
  answer();
  expect_on_its_executor(100);
}

TEST_F(APassedOnHandler, CanBeCancelled) {
  pass_on<Held>(asio::append(bound(), 1), holding());
  cancel();
  expect_on_its_executor(230);
}

TEST_F(APassedOnHandler, OfACallWithNoStubRunsOnItsExecutor) {
  pass_on<Result<Args>>(asio::append(bound(), 1), [this](auto handler) {
    scene.client.call("sample/0.1/ping", {}, std::move(handler));
  });
  expect_on_its_executor(100);
}

TEST_F(APassedOnHandler, OfAWaitCanBeCancelled) {
  pass_on<Result<void>>(asio::append(bound(), 1), [this](auto handler) {
    scene.router.wait_for_target("nobody", std::move(handler));
  });
  cancel();
  expect_on_its_executor(230);
}

TEST_F(APassedOnHandler, WhoseTypeIsErasedRunsOnItsExecutorAndCanBeCancelled) {
  using Erased = asio::any_completion_handler<void(Held)>;
  scene.client.hold({1}, Erased(bound()));
  answer();
  expect_on_its_executor(100);

  scene.client.hold({2}, Erased(bound()));
  cancel();
  expect_on_its_executor(230);
}

TEST(ASecondThread, ThatRunsTheContextBesideAHandlerGetsAClearError) {
  Scene scene("unix", quick_ticks());
  std::optional<std::string> complaint;
  const auto run_the_context = [&] {
    try {
      scene.world.io().run_for(patience);
      complaint = "none";
    } catch (const std::logic_error& error) {
      complaint = error.what();
    }
  };
  // A tick falls due while this handler waits for the other thread.
  const Subscription method =
      serve(scene.server->router, "load/0.1/block", [&](ArgsView args, RawResponder responder) {
        std::thread(run_the_context).join();
        responder.reply(args);
      });
  scene.world.await_ready(scene.server->router);
  scene.client.call("load/0.1/block", {}, [](const Result<ArgsView>&) {});
  scene.run_until([&] { return complaint.has_value(); });
  EXPECT_THAT(*complaint, HasSubstr("one thread"));
}

TEST(ASecondThread, MayRunTheContextOnceTheFirstHasStopped) {
  Scene scene("unix", quick_ticks());
  EXPECT_TRUE(scene.ping());
  std::thread([&] { EXPECT_TRUE(scene.ping()); }).join();
  EXPECT_TRUE(scene.ping());
}

}  // namespace
}  // namespace xipc::test
