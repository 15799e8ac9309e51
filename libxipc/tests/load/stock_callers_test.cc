// XORP's callers number their frames from 0, and hang up on any answer that they did not ask for.

#include <array>
#include <numeric>

#include "libxipc/tests/load/props.hh"
#include "libxipc/transports/families.hh"

namespace xipc::test {
namespace {

using testing::IsEmpty;

/// Plays such a caller, against a target that holds its calls.
class APausedStockCaller : public testing::TestWithParam<std::string> {
 protected:
  /// The target must have room for fewer than `calls`, and for more than half of their bytes.
  void open_with(std::uint32_t calls, std::size_t padding, Limits limits) {
    limits.finder_quiet_time = quick_ticks().finder_quiet_time;
    scene.start_target(limits);
    serve(scene.server->router, "sample/0.1/keep", [this](ArgsView, RawResponder responder) {
      held_.push_back(std::move(responder));
    }).detach();
    scene.world.await_ready(scene.server->router);

    const Xrl keep = scene.resolve("keep");
    auto channel = Families::select("")->find(keep.family)->dial(keep.target).value();
    channel_ = channel.get();
    peer_.emplace(scene.world, std::move(channel));
    while (next_seqno_ < calls) {
      unsent_ += request(next_seqno_++, keep.to_string(), record_args(0, padding));
    }
    ASSERT_TRUE(run_until([this] { return scene.world.logged("is paused") != 0; }, patience));
  }

  /// Sends a keepalive, and says whether an answer came.
  bool probe() {
    const std::size_t before = keepalive_answers.size();
    unsent_ += header_bytes({.type = FrameType::keepalive, .seqno = next_seqno_++});
    return run_until([&] { return keepalive_answers.size() > before; }, patience);
  }

  /// Says whether anything came in several ticks.
  bool hears_more() {
    const std::size_t before = keepalive_answers.size() + replies.size();
    return run_until([&] { return keepalive_answers.size() + replies.size() > before; }, 50ms);
  }

  void expect_only_what_it_asked_for(std::uint32_t calls) {
    EXPECT_FALSE(hears_more());
    ASSERT_THAT(keepalive_answers, IsEmpty());
    EXPECT_TRUE(probe());
    EXPECT_TRUE(probe());
    EXPECT_LT(held_.size(), calls);

    const auto answer_all = [&] {
      for (RawResponder& owed : std::exchange(held_, {})) owed.reply(ArgsView());
      return replies.size() >= calls;
    };
    EXPECT_TRUE(run_until(answer_all, patience));
    // The answer to this one follows any that the target gives a second time.
    EXPECT_TRUE(probe());
    std::vector<std::uint32_t> every_call(calls);
    std::iota(every_call.begin(), every_call.end(), 0);
    EXPECT_EQ(replies, every_call);
    EXPECT_THAT(keepalive_answers, ElementsAre(calls, calls + 1, calls + 2));
  }

  Scene scene{GetParam()};
  std::vector<std::uint32_t> replies;
  std::vector<std::uint32_t> keepalive_answers;

 private:
  bool run_until(const std::function<bool()>& done, Duration time) {
    return scene.world.run_until(
        [&] {
          unsent_.erase(0, unsent_.empty() ? 0 : peer_->offer(unsent_));
          read();
          return done();
        },
        time);
  }

  /// RawPeer would leave out the keepalive answers.
  void read() {
    std::array<std::uint8_t, 4096> chunk;
    received_ += text_of(Bytes(chunk).first(channel_->read(chunk).bytes));
    for (const Frame& frame : take_frames(received_)) {
      EXPECT_EQ(frame.code, ErrorCode::okay) << frame.note;
      (frame.type == FrameType::response ? replies : keepalive_answers).push_back(frame.seqno);
    }
  }

  std::vector<RawResponder> held_;
  std::optional<RawPeer> peer_;
  Channel* channel_ = nullptr;
  std::string unsent_;
  std::string received_;
  std::uint32_t next_seqno_ = 0;
};

INSTANTIATE_TEST_SUITE_P(Load, APausedStockCaller, testing::Values("unix", "stcp"), family_name);

TEST_P(APausedStockCaller, WithManyCallsGetsOneAnswerToEachFrameAndNoOther) {
  open_with(200, 0, {.max_held_calls = 200});
  expect_only_what_it_asked_for(200);
}

TEST_P(APausedStockCaller, WithLargeCallsGetsOneAnswerToEachFrameAndNoOther) {
  open_with(70, 10'000, {.max_held_bytes = 1'000'000});
  expect_only_what_it_asked_for(70);
}

}  // namespace
}  // namespace xipc::test
