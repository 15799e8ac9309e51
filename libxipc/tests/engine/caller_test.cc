// The calling end, against a target that the test plays.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/tests/engine/fake_network.hh"
#include "libxipc/tests/support/heap.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Caller : public testing::Test, public FakeNetwork {
 protected:
  std::vector<Frame> sent() {
    settle();
    return take_frames(wire.to_target.bytes);
  }

  void receive(const std::string& bytes) {
    wire.to_caller.bytes += bytes;
    settle();
  }

  void expect_one_failure(ErrorCode code, const std::string& cause) {
    ASSERT_EQ(results.size(), 1);
    ASSERT_FALSE(results[0]);
    EXPECT_EQ(results[0].error().code, code);
    EXPECT_THAT(results[0].error().note, HasSubstr(cause));
  }
};

TEST(CloseAtEveryByteOfAReply, CompletesEachCallExactlyOnce) {
  const std::string first = response(nth_seqno(1), numbered(1, 10));
  const std::string replies = first + response(nth_seqno(2), numbered(2));
  for (const int error : {0, ECONNRESET}) {
    for (std::size_t size = 0; size <= replies.size(); ++size) {
      FakeNetwork net;
      net.call(net.echo_xrl);
      net.call(net.echo_xrl);
      net.wire.to_caller = {.bytes = replies.substr(0, size), .ended = true, .error = error};
      net.pass(30s);
      ASSERT_EQ(net.results.size(), 2) << size;
      EXPECT_EQ(net.results[0].ok(), size >= first.size()) << size;
      EXPECT_EQ(net.results[1].ok(), size == replies.size()) << size;
    }
  }
}

TEST(BadReplies, FailThePendingCallsAndNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {std::string(24, 'x'), "not a reply"},
      {request(1, "x"), "not a reply"},
      {header_bytes({.type = FrameType::give_up}), "not a reply"},
      {header_bytes({.type = FrameType::forget_key}), "not a reply"},
      {header_bytes({.type = static_cast<FrameType>(6)}), "not a reply"},
      {response(77), "call 77, which is not pending"},
      {header_bytes({.type = FrameType::response, .payload_size = 16 << 20}), "over the limit"},
      {header_bytes({.type = FrameType::response, .payload_size = ~0U, .note_size = ~0U}),
       "over the limit"},
  };
  for (const auto& [bytes, cause] : cases) {
    FakeNetwork net;
    net.call(net.echo_xrl);
    net.wire.to_caller.bytes = bytes;
    net.settle();
    ASSERT_EQ(net.results.size(), 1) << cause;
    EXPECT_EQ(net.results[0].error().code, ErrorCode::transport_failed);
    EXPECT_THAT(net.results[0].error().note, HasSubstr(cause));
    EXPECT_EQ(net.logged(cause), 1);
  }
}

TEST_F(Caller, FailsOnlyTheCallWhoseValuesAreBad) {
  for (int i = 0; i < 3; ++i) call(echo_xrl);
  receive(frame_bytes({.type = FrameType::response, .seqno = nth_seqno(1)}, ""));
  expect_one_failure(ErrorCode::bad_reply, "no argument list");
  results.clear();
  receive(frame_bytes({.type = FrameType::response, .seqno = nth_seqno(2)},
                      big_endian(args_marker | 1) + nested_lists(100'000)));
  expect_one_failure(ErrorCode::bad_reply, "nested deeper");
  receive(response(nth_seqno(3)));
  EXPECT_TRUE(results.at(1));
}

TEST_F(Caller, DoesNotCompleteACallAgainForASecondReply) {
  call(echo_xrl);
  receive(response(nth_seqno(1)) + response(nth_seqno(1)));
  EXPECT_EQ(results.size(), 1);
  EXPECT_TRUE(caller().is_closed());
}

TEST_F(Caller, ReadsTheRepliesThatCameBeforeItsWriteFailed) {
  call(echo_xrl);
  settle();
  call(echo_xrl);
  wire.to_target.ended = wire.to_caller.ended = true;
  receive(response(nth_seqno(1)));
  ASSERT_EQ(results.size(), 2);
  EXPECT_TRUE(results[0]);
  EXPECT_EQ(results[1].error().code, ErrorCode::transport_failed);
}

TEST_F(Caller, PassesOnOnlyTheStartOfALongRefusal) {
  call(echo_xrl);
  receive(frame_bytes({.type = FrameType::response, .code = ErrorCode::no_room}, "",
                      "go away" + std::string(1 << 20, '!')));
  expect_one_failure(ErrorCode::transport_failed, "go away");
  EXPECT_LT(results.at(0).error().note.size(), 1000);
}

TEST_F(Caller, ProbesAnIdleTargetAfterEachKeepaliveTime) {
  caller();
  for (int probes = 0; probes < 3; ++probes) {
    pass(9s);
    EXPECT_TRUE(sent().empty());
    pass(1s);
    EXPECT_EQ(sent().at(0).type, FrameType::keepalive);
    receive(header_bytes({.type = FrameType::keepalive_answer}));
  }
}

TEST_F(Caller, GivesUpOnATargetThatIsCutOffWhenACallHasWaitedTheKeepaliveTime) {
  caller();
  wire.cut_off = true;
  pass(7s);
  call(echo_xrl);
  pass(9s);
  EXPECT_TRUE(results.empty());
  pass(1s);
  expect_one_failure(ErrorCode::transport_failed, "cannot be reached");
}

TEST_F(Caller, ProbesOnceWhileACallWaitsAndGivesUpAfterTwiceTheKeepaliveTime) {
  call(echo_xrl);
  sent();
  pass(4s);
  EXPECT_TRUE(sent().empty());
  pass(1s);
  const auto probes = sent();
  ASSERT_EQ(probes.size(), 1);
  EXPECT_EQ(probes[0].type, FrameType::keepalive);
  pass(14s);
  EXPECT_TRUE(sent().empty());
  EXPECT_TRUE(results.empty());
  pass(1s);
  expect_one_failure(ErrorCode::transport_failed, "keepalives");
}

TEST_F(Caller, WaitsForASlowHandlerWhileKeepalivesAreAnswered) {
  target();
  call(hold_xrl);
  pass(1h);
  release();
  settle();
  EXPECT_TRUE(results.at(0));
}

TEST_F(Caller, WaitsForATargetThatItsHandlersHavePaused) {
  limits.max_held_calls = 1;
  target();
  call(hold_xrl);
  call(echo_xrl);
  pass(1h);
  release();
  settle();
  EXPECT_TRUE(results.at(0) && results.at(1));
}

TEST_F(Caller, WaitsForATargetThatIsSlowlyReadingALargeRequest) {
  wire.to_target.may_write = 0;
  call(echo_xrl, numbered(0, 1000));
  for (int i = 0; i < 50; ++i) {
    wire.to_target.may_write = 1;
    pass(5s);
  }
  EXPECT_TRUE(caller().is_open());
}

TEST_F(Caller, SendsNoKeepalivesWhenTheyAreOff) {
  limits.keepalive_time = {};
  caller();
  pass(1h);
  EXPECT_TRUE(sent().empty());
  EXPECT_TRUE(caller().is_open());
}

TEST_F(Caller, GivesUpOnAHandshakeThatNeverEnds) {
  wire.established = false;
  std::string reason;
  caller().set_events({.closed = [&reason](const Error& error) { reason = error.note; }});
  pass(10s);
  EXPECT_EQ(reason, "");
  pass(1s);
  EXPECT_THAT(reason, HasSubstr("not set up in time"));
}

TEST_F(Caller, DoesNotCountASlowHandshakeAsSilence) {
  limits.keepalive_time = 2s;
  wire.established = false;
  caller();
  pass(8s);
  wire.established = true;
  pass(2s);
  EXPECT_TRUE(caller().is_open());
  EXPECT_EQ(sent().size(), 1);
}

TEST_F(Caller, DropsATargetThatTricklesAReply) {
  call(echo_xrl);
  for (const char byte : response(nth_seqno(1), numbered(0, 100)).substr(0, 62)) {
    receive({byte});
    pass(1s);
  }
  expect_one_failure(ErrorCode::transport_failed, "did not finish a frame");
}

TEST_F(Caller, HoldsMemoryForTheBytesReceivedAndNotTheLengthAnnounced) {
  call(echo_xrl);
  settle();
  const HeapMeter heap;
  receive(header_bytes(
      {.type = FrameType::response, .seqno = nth_seqno(1), .payload_size = 16'000'000}));
  receive(std::string(1000, 'x'));
  EXPECT_LT(heap.growth(), 10'000);
  EXPECT_TRUE(caller().is_open());
}

TEST_F(Caller, CountsACallAsLoadUntilItIsAnswered) {
  const Args args = numbered(0, 1000);
  call(echo_xrl, args);
  call(echo_xrl, args);
  settle();
  EXPECT_EQ(caller().load(), (Load{2, 2 * atom_bytes(args).size()}));
  receive(response(nth_seqno(1)) + response(nth_seqno(2)));
  EXPECT_EQ(caller().load(), Load{});
}

TEST_F(Caller, FreesTheTableOfABurstBesideALongPoll) {
  limits.max_queued_calls = 100;
  target();
  call(hold_xrl);
  settle();
  const HeapMeter heap;
  for (int i = 0; i < 20'000; ++i)
    caller().call(RequestPrefix(echo_xrl), {}, [](const Outcome&) {});
  pass(3s);
  delivered = std::vector<std::uint32_t>();
  for (Stream* stream : {&wire.to_target, &wire.to_caller}) stream->bytes.shrink_to_fit();
  EXPECT_LT(heap.growth(), 100'000);
  release();
  settle();
  EXPECT_TRUE(results.at(0));
}

TEST_F(Caller, ReportsAStaleKeyOfATargetThatDoesNotNameIt) {
  std::vector<std::string> stale;
  caller().on_stale_key([&stale](std::string_view name) { stale.emplace_back(name); });
  receive(frame_bytes(
      {.type = FrameType::response, .seqno = call(echo_xrl), .code = ErrorCode::no_such_method},
      ""));
  EXPECT_EQ(stale, std::vector<std::string>{""});
}

TEST_F(Caller, GoesOnAfterACallbackThrows) {
  caller().call(RequestPrefix(echo_xrl), {}, [](const Outcome&) { throw std::logic_error("bug"); });
  call(echo_xrl);
  receive(response(nth_seqno(1)) + response(nth_seqno(2)));
  EXPECT_EQ(exceptions.size(), 1);
  EXPECT_TRUE(results.at(0));
}

TEST(ACallbackThatAbandonsItsSession, IsTheLastToRun) {
  for (const std::string& replies :
       {response(nth_seqno(1)) + response(nth_seqno(2)), std::string()}) {
    FakeNetwork net;
    net.caller().call(RequestPrefix(net.echo_xrl), {}, [&net](const Outcome&) {
      net.context->tasks.close();
      net.caller().abandon();
    });
    net.call(net.echo_xrl);
    net.wire.to_caller = {.bytes = replies, .ended = true};
    net.settle();
    EXPECT_TRUE(net.caller().is_closed());
    EXPECT_TRUE(net.results.empty());
  }
}

TEST(TenTimesTheCalls, CostTenTimesTheTransfersAndTheMemory) {
  const auto cost_of = [](std::uint32_t calls) {
    FakeNetwork net;
    net.target();
    const HeapMeter heap;
    for (std::uint32_t number = 0; number < calls; ++number) {
      net.call(net.echo_xrl, numbered(number, 100));
    }
    const std::int64_t memory = heap.growth();
    net.settle();
    EXPECT_EQ(net.results.size(), calls);
    return std::pair(net.wire.to_target.transfers + net.wire.to_caller.transfers, memory);
  };
  const auto usual = cost_of(1600);
  const auto large = cost_of(16'000);
  EXPECT_LT(usual.first, 1600 / 100);
  EXPECT_LE(large.first, 10 * usual.first);
  // Capacities double, so ten times the contents may take sixteen times the room.
  EXPECT_LE(large.second, 17 * usual.second);
}

TEST(Buffer, MovesEachByteABoundedNumberOfTimes) {
  for (const std::size_t backlog : {1000, 10'000, 100'000}) {
    constexpr std::size_t total = 1'000'000;
    Buffer buffer;
    std::size_t moved = 0;
    for (std::size_t added = 0; added < total; added += 100) {
      const Bytes before = buffer.bytes();
      buffer.extend(100);
      if (buffer.bytes().data() != before.data()) moved += before.size();
      if (buffer.size() > backlog) buffer.consume(100);
    }
    EXPECT_LE(moved, 2 * total) << backlog;
  }
}

}  // namespace
}  // namespace xipc::test
