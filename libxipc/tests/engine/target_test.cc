// The answering end, against a caller that the test plays.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/tests/engine/fake_network.hh"
#include "libxipc/tests/support/heap.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Target : public testing::Test, public FakeNetwork {
 protected:
  Target() { target(); }

  /// Sends `bytes`, and returns the frames that have come back.
  std::vector<Frame> exchange(const std::string& bytes = {}) {
    wire.to_target.bytes += bytes;
    settle();
    return take_frames(wire.to_caller.bytes);
  }

  void expect_error(const std::string& bytes, ErrorCode code, const std::string& cause) {
    SCOPED_TRACE(cause);
    const auto frames = exchange(bytes);
    ASSERT_EQ(frames.size(), 1);
    EXPECT_EQ(frames[0].code, code);
    EXPECT_THAT(frames[0].note, HasSubstr(cause));
    EXPECT_EQ(frames[0].payload, big_endian(args_marker)) << "XORP needs an argument list";
  }

  static std::string burst(std::string_view xrl, std::uint32_t calls, std::size_t padding = 0) {
    std::string bytes;
    for (std::uint32_t i = 1; i <= calls; ++i) bytes += request(i, xrl, numbered(i, padding));
    return bytes;
  }
};

TEST_F(Target, EchoesAnySequenceNumberAcrossTwoToThe32) {
  for (const std::uint32_t seqno : {0x7FFFFFFFU, 0x80000000U, 0xFFFFFFFFU, 0U, 1U}) {
    EXPECT_EQ(exchange(request(seqno, echo_xrl)).at(0).seqno, seqno);
    const Frame answer =
        exchange(header_bytes({.type = FrameType::keepalive, .seqno = seqno})).at(0);
    EXPECT_EQ(answer.type, FrameType::keepalive_answer);
    EXPECT_EQ(answer.seqno, seqno);
  }
}

TEST_F(Target, NamesWhatIsWrongWithARequestAndServesTheNext) {
  const auto tag = [](AtomType type) { return std::string(1, char(atom_tag(type, false))); };
  const std::string number = atom_bytes(Args().add("number", 1U));
  const std::vector<std::pair<std::string, std::string>> cases{
      {frame_bytes({}, ""), "not an argument list"},
      {frame_bytes({}, big_endian(args_marker)), "starts with its XRL"},
      {frame_bytes({}, big_endian(args_marker | 1) + number), "starts with its XRL"},
      {request(1, echo_xrl, 2, number), "it is missing"},
      {request(1, echo_xrl, max_atom_count - 1, number), "it is missing"},
      {request(1, echo_xrl, 0, number), "bytes follow"},
      {request(1, echo_xrl, 1, "\x7f"), "type is unknown"},
      {request(1, echo_xrl, 1, tag(AtomType::txt) + big_endian(~0U)), "runs past the end"},
      {request(1, echo_xrl, 1, tag(AtomType::list) + big_endian(~0U)), "fewer members"},
      {request(1, echo_xrl, 1, nested_lists(limits.max_list_nesting + 1)), "nested deeper"},
      {request(1, echo_xrl, 1, nested_lists(100'000)), "nested deeper"},
  };
  for (const auto& [bytes, cause] : cases) expect_error(bytes, ErrorCode::bad_args, cause);
  EXPECT_TRUE(delivered.empty());
  EXPECT_EQ(log.size(), 1);
  EXPECT_EQ(exchange(request(1, echo_xrl, 1, nested_lists(limits.max_list_nesting))).at(0).code,
            ErrorCode::okay);
}

TEST_F(Target, AnswersWhatCameBeforeGarbageAndNothingAfter) {
  EXPECT_EQ(exchange(request(1, echo_xrl) + std::string(24, 'x') + request(2, echo_xrl)).size(), 1);
  EXPECT_TRUE(wire.to_caller.ended);
  EXPECT_EQ(logged("not a request"), 1);
  pass(2s);
  EXPECT_TRUE(target().is_closed());
}

TEST_F(Target, TakesAFrameAtTheLimitAndRefusesOneByteMoreFromItsHeader) {
  const std::string frame = request(1, echo_xrl, numbered(1, 2000));
  limits.max_frame_bytes = frame.size();
  EXPECT_EQ(exchange(frame).at(0).code, ErrorCode::okay);
  expect_error(request(2, echo_xrl, numbered(1, 2001)).substr(0, FrameHeader::size),
               ErrorCode::bad_args, "over the limit");
  EXPECT_TRUE(wire.to_caller.ended);
}

TEST_F(Target, FailsAReplyThatIsOverTheFrameLimit) {
  limits.max_frame_bytes = 1024;
  const auto xrl = offer("large", [](const ArgsView&, RawResponder responder) {
    responder.reply(numbered(0, 1024).view());
  });
  expect_error(request(1, xrl), ErrorCode::command_failed, "over the limit");
  EXPECT_EQ(logged("over the frame limit"), 1);
  EXPECT_TRUE(target().is_open());
}

TEST_F(Target, AnswersForAHandlerThatDropsItsResponder) {
  const auto xrl = offer("drop", [](const ArgsView&, RawResponder) {});
  expect_error(request(1, xrl), ErrorCode::command_failed, "without answering");
  EXPECT_TRUE(exchange(request(2, hold_xrl)).empty());
  held.clear();
  expect_error("", ErrorCode::command_failed, "without answering");
}

TEST_F(Target, AnswersForAHandlerThatThrows) {
  const auto usual = offer("a", [](const ArgsView&, RawResponder) { throw std::range_error("x"); });
  const auto odd = offer("b", [](const ArgsView&, RawResponder) { throw 7; });
  expect_error(request(1, usual), ErrorCode::command_failed, "threw: x");
  expect_error(request(2, odd), ErrorCode::command_failed, "not a std::exception");
  EXPECT_EQ(logged("threw"), 1);
}

TEST_F(Target, SendsOnlyTheFirstAnswer) {
  const auto xrl = offer("twice", [](const ArgsView& args, RawResponder responder) {
    responder.reply(args);
    responder.fail(command_failed("again"));
    throw std::range_error("and again");
  });
  const auto frames = exchange(request(1, xrl));
  ASSERT_EQ(frames.size(), 1);
  EXPECT_EQ(frames[0].code, ErrorCode::okay);
}

TEST_F(Target, SendsAHandlersTransportErrorAsItsOwnFailure) {
  exchange(request(1, hold_xrl));
  held.at(0).responder.fail(transport_failed("further on"));
  expect_error("", ErrorCode::command_failed, "further on");
}

TEST_F(Target, DiscardsAnAnswerWhoseConnectionHasGone) {
  exchange(request(1, hold_xrl));
  wire.cut(ECONNRESET);
  settle();
  EXPECT_EQ(held.at(0).responder.peer().family, "fake");
  release();
  EXPECT_EQ(target().unsent_bytes(), 0);
  EXPECT_EQ(dispatcher->find("test/0.1/hold")->counters.queued(), 0);
}

TEST_F(Target, ResumesReadingAfterDeferredReplies) {
  limits.max_held_calls = 4;
  exchange(burst(hold_xrl, 5));
  EXPECT_THAT(delivered, ElementsAre(1, 2));
  EXPECT_FALSE(target().interest().read);
  release();
  EXPECT_TRUE(target().has_work());
  for (settle(); !held.empty(); settle()) release();
  EXPECT_EQ(exchange().size(), 5);
  EXPECT_TRUE(target().interest().read);
}

// XORP's callers hang up on an answer that they did not ask for.
TEST_F(Target, AtItsLimitStillAnswersKeepalivesAndSendsNoneUnasked) {
  limits.max_held_bytes = 1000;
  exchange(burst(hold_xrl, 1, 1000));
  pass(5s);
  const auto frames = exchange(header_bytes({.type = FrameType::keepalive, .seqno = 7}));
  ASSERT_EQ(frames.size(), 1);
  EXPECT_EQ(frames[0].seqno, 7);
}

TEST_F(Target, CountsDeferredRequestsAgainstItsBytes) {
  limits.max_held_bytes = 5000;
  exchange(burst(hold_xrl, 10, 1000));
  EXPECT_EQ(held.size(), 3);
}

TEST_F(Target, ResumesReadingWhenItsRepliesAreReadAndLogsALastingPauseOnce) {
  limits.max_queued_bytes = 2500;
  wire.to_caller.may_write = 0;
  exchange(burst(echo_xrl, 500, 1000));
  EXPECT_EQ(delivered.size(), 3);
  pass(100s);
  EXPECT_THAT(log, ElementsAre(HasSubstr("is paused")));
  wire.to_caller.may_write = unlimited;
  EXPECT_EQ(exchange().size(), 500);
}

TEST_F(Target, SendsEveryDeferredAnswerHoweverManyAreUnread) {
  limits.max_frame_bytes = limits.max_queued_bytes = 10'000;
  wire.to_caller.may_write = 0;
  exchange(burst(hold_xrl, 100));
  for (HeldCall& call : held) call.responder.reply(numbered(0, 9000).view());
  wire.to_caller.may_write = unlimited;
  EXPECT_EQ(std::ranges::count(exchange(), ErrorCode::okay, &Frame::code), 100);
}

TEST_F(Target, TakesTheNextCallAtOnceAfterALargeDeferredReply) {
  exchange(burst(hold_xrl, 21));
  held.at(0).responder.reply(numbered(0, 1 << 20).view());
  EXPECT_EQ(exchange(request(22, echo_xrl)).size(), 2);
}

TEST_F(Target, WritesAllThatItOwesAfterAHalfClose) {
  wire.to_caller.may_write = 10;
  wire.to_target.ended = true;
  exchange(request(1, hold_xrl) + request(2, echo_xrl));
  pass(30s);
  release();
  wire.to_caller.may_write = unlimited;
  EXPECT_EQ(exchange().size(), 2);
  EXPECT_TRUE(target().is_closed());
}

TEST_F(Target, NoticesThatAPausedCallerHasGone) {
  limits.max_held_calls = 1;
  exchange(burst(hold_xrl, 2));
  wire.gone = true;
  pass(1s);
  EXPECT_TRUE(target().is_closed());
}

TEST_F(Target, DropsACallerThatNeverSpeaks) {
  pass(10s);
  EXPECT_TRUE(target().is_open());
  pass(1s);
  EXPECT_TRUE(target().is_closed());
  EXPECT_EQ(logged("sent nothing"), 1);
}

TEST_F(Target, DropsACallerThatHasGoneQuiet) {
  exchange(request(1, echo_xrl));
  pass(180s);
  EXPECT_TRUE(target().is_open());
  pass(1s);
  EXPECT_TRUE(target().is_closed());
  EXPECT_EQ(logged("gone quiet"), 1);
}

TEST_F(Target, DropsACallerThatNeverReads) {
  wire.to_caller.may_write = 0;
  limits.max_queued_bytes = 1000;
  exchange(burst(echo_xrl, 10, 1000));
  pass(181s);
  EXPECT_TRUE(target().is_closed());
  EXPECT_EQ(logged("does not read"), 1);
}

TEST_F(Target, DropsACallerThatTricklesAFrame) {
  const std::string frame = request(1, echo_xrl, numbered(1, 100));
  for (std::size_t second = 0; second <= 60; ++second) {
    EXPECT_TRUE(target().is_open());
    exchange(frame.substr(second, 1));
    pass(1s);
  }
  EXPECT_TRUE(target().is_closed());
  EXPECT_EQ(logged("did not finish a frame"), 1);
}

TEST_F(Target, TimesEachFrameAloneThoughOneIsAlwaysUnfinished) {
  const std::string frame = request(1, echo_xrl);
  exchange(frame.substr(0, 5));
  for (int i = 0; i < 10; ++i) {
    pass(50s);
    EXPECT_EQ(exchange(frame.substr(5) + frame.substr(0, 5)).size(), 1);
  }
}

TEST_F(Target, DoesNotTimeAFrameThatItsOwnPauseHoldsUp) {
  limits.max_held_calls = 1;
  const std::string second = request(2, echo_xrl);
  exchange(request(1, hold_xrl) + second.substr(0, 30));
  pass(10min);
  release();
  EXPECT_EQ(exchange(second.substr(30)).back().seqno, 2);
}

TEST_F(Target, HoldsMemoryForTheBytesReceivedAndGivesItBack) {
  const std::string frame = request(1, echo_xrl, numbered(1, 8'000'000));
  wire.to_target.bytes.reserve(frame.size());
  wire.to_caller.bytes.reserve(frame.size());
  const HeapMeter heap;
  std::size_t sent = 0;
  for (const std::size_t total : {24, 1000, 100'000, 1'000'000}) {
    exchange(frame.substr(sent, total - sent));
    sent = total;
    EXPECT_LT(heap.growth(), total < 4096 ? 10'000 : 2 * (total + 140'000));
  }
  EXPECT_EQ(exchange(frame.substr(sent)).size(), 1);
  pass(2s);
  EXPECT_LT(heap.growth(), 10'000);
}

TEST_F(Target, RunsNothingWithoutAValidKey) {
  for (const char* xrl : {"fake://here/test/0.1/echo", "fake://here/test/0.1/echo-", "", "///",
                          "fake://here/test/0.1/echo-ke", "fake://here/test/0.1/echo-keys"}) {
    expect_error(request(1, xrl), ErrorCode::no_such_method, "valid key");
  }
  EXPECT_TRUE(delivered.empty());
  EXPECT_EQ(logged("valid key"), 1);
}

TEST_F(Target, KeepsAKeyThatItsConnectionHasUsedAndLetsOthersExpire) {
  exchange(request(1, echo_xrl));
  for (int registrations = 0; registrations < 2; ++registrations) {
    EXPECT_NE(dispatcher->find_keyed("test/0.1/hold-key"), nullptr);
    dispatcher->keys().renew();
    dispatcher->add_key("test/0.1/echo", "test/0.1/echo-new");
  }
  expect_error(request(2, hold_xrl), ErrorCode::no_such_method, "valid key");
  exchange(request(3, "fake://here/test/0.1/echo-new") + request(4, echo_xrl));
  EXPECT_EQ(delivered.size(), 3);
}

}  // namespace
}  // namespace xipc::test
