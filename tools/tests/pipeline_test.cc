// How long call_xrl waits, when its window is wide and its target slow.

#include "tools/call_xrl/pipeline.hh"

#include <gtest/gtest.h>

#include <future>
#include <thread>

#include "libxipc/tests/support/world.hh"

namespace xipc::tools {
namespace {

using namespace std::chrono_literals;

class AWideWindow : public testing::Test {
 protected:
  /// Together they take twice as long as the pipeline will wait for a reply.
  static constexpr std::uint32_t calls = 330;
  static constexpr Duration cost = 3ms;
  static constexpr Duration wait = 500ms;

  using Answer = std::function<void(std::uint32_t number, RawResponder)>;

  /// Sends the calls from another thread, and returns the number and note of each that failed.
  std::vector<std::string> failures_with(const Answer& answer) {
    Router target(world_.io(), "slow", world_.options());
    serve(target, "slow/0.1/work", [&answer](const ArgsView& args, RawResponder responder) {
      std::this_thread::sleep_for(cost);
      answer(args.get<std::uint32_t>("number").value(), std::move(responder));
    }).detach();
    world_.await_ready(target);

    RouterOptions options = world_.options();
    options.listen = false;
    options.log_sink = {};
    auto failures = std::async(std::launch::async, send_all, options);
    EXPECT_TRUE(
        world_.run_until([&] { return failures.wait_for(0s) == std::future_status::ready; }));
    return failures.get();
  }

 private:
  static std::vector<std::string> send_all(const RouterOptions& options) {
    Bus bus("call_xrl", options);
    bus.connect().value();
    std::vector<std::string> failures;
    Pacing pacing;
    pacing.wait = wait;
    pacing.window = 1000;
    Pipeline pipeline(bus, pacing, [&failures](const Call& call, const Result<Args>& reply) {
      if (!reply) failures.push_back(to_text(call.xrl.args) + ": " + reply.error().note);
    });
    for (std::uint32_t number = 0; number < calls; ++number) {
      if (!pipeline.send({Xrl{"slow", "slow/0.1/work", Args().add("number", number)}})) break;
    }
    pipeline.drain();
    return failures;
  }

  test::World world_;
};

TEST_F(AWideWindow, DoesNotTimeOutWhileRepliesKeepComing) {
  const auto failures =
      failures_with([](std::uint32_t, RawResponder responder) { responder.reply(ArgsView()); });
  EXPECT_TRUE(failures.empty()) << failures.front();
}

TEST_F(AWideWindow, DoesNotTimeOutWhileLaterCallsAreAnsweredFirst) {
  RawResponder overtaken;
  const auto failures = failures_with([&](std::uint32_t number, RawResponder responder) {
    if (number == 1) {
      overtaken = std::move(responder);
      return;
    }
    responder.reply(ArgsView());
    if (number == calls - 1) overtaken.reply(ArgsView());
  });
  EXPECT_TRUE(failures.empty()) << failures.front();
}

TEST_F(AWideWindow, TimesOutOnlyTheCallThatIsLeftWhenRepliesStop) {
  RawResponder forgotten;
  const auto failures = failures_with([&](std::uint32_t number, RawResponder responder) {
    if (number == 1) {
      forgotten = std::move(responder);
    } else {
      responder.reply(ArgsView());
    }
  });
  EXPECT_EQ(failures, std::vector<std::string>{"number:u32=1: no reply in 500 ms"});
}

}  // namespace
}  // namespace xipc::tools
