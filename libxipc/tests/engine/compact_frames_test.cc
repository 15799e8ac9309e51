// The short frames between two of our own ends.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Written out, so that a change to the layout shows.
std::string compact(char marker, std::uint32_t seqno, const Args& args = {}) {
  const std::string atoms = atom_bytes(args);
  return std::string{marker, static_cast<char>(args.size())} +
         big_endian(static_cast<std::uint32_t>(atoms.size())).substr(2) + big_endian(seqno) + atoms;
}
constexpr char call_marker = '\xC1';
constexpr char reply_marker = '\xC2';

class CompactFrames : public testing::Test, public FakeNetwork {
 protected:
  void call_by(const RequestPrefix& prefix, const Args& args) {
    caller().call(prefix, ArgsWriter::of(args), keep_result());
  }

  /// Has both ends agree, by a call of which nothing is left.
  void agree() {
    target();
    call_by(echo, {});
    settle();
    results.clear();
    delivered.clear();
  }

  std::string answer_to(const std::string& requests) {
    target();
    wire.to_target.bytes += requests;
    settle();
    return std::exchange(wire.to_caller.bytes, {});
  }

  const RequestPrefix echo{echo_xrl};
  const RequestPrefix hold{hold_xrl};
};

TEST_F(CompactFrames, CarryOnlyCallsThatRepeatTheLastMethodOnceTheTargetHasAgreed) {
  const Args args = numbered(7);
  const auto full = [&args](std::uint32_t number, std::string_view xrl) {
    return request(nth_seqno(number), xrl, args);
  };
  for (int i = 0; i < 2; ++i) call_by(echo, args);
  wire.to_caller.bytes = header_bytes({.type = FrameType::keepalive_answer,
                                       .seqno = agreement::first_seqno,
                                       .flags = agreement::compact_frames});
  settle();
  for (const auto* prefix : {&echo, &echo, &hold, &echo, &echo}) call_by(*prefix, args);
  settle();
  EXPECT_EQ(wire.to_target.bytes, full(1, echo_xrl) + full(2, echo_xrl) + full(3, echo_xrl) +
                                      compact(call_marker, nth_seqno(4), args) + full(5, hold_xrl) +
                                      full(6, echo_xrl) + compact(call_marker, nth_seqno(7), args));
}

TEST_F(CompactFrames, AreOfferedOnlyToACallerThatGreets) {
  const std::string greeting = request(agreement::first_seqno, hold_xrl);
  EXPECT_EQ(answer_to(greeting), std::string("STCP\1\1xipc\7\1\0\0\0d\0\0\0\0\0\0\0\0", 24));

  FakeNetwork other;
  other.target();
  other.wire.to_target.bytes = request(0, hold_xrl) + greeting;
  other.settle();
  EXPECT_EQ(other.wire.to_caller.bytes, "");
}

TEST_F(CompactFrames, GoOnlyToACallerThatHasSentOne) {
  const Args args = numbered(7);
  EXPECT_EQ(answer_to(request(1, echo_xrl, args) + request(2, echo_xrl, args)),
            response(1, args) + response(2, args));
  EXPECT_EQ(answer_to(compact(call_marker, 3, args)), compact(reply_marker, 3, args));
}

TEST_F(CompactFrames, GiveWayToFullOnesAtTheirLimits) {
  std::vector<Args> sent{numbered(1)};
  const std::size_t unpadded = atom_bytes(numbered(1)).size();
  for (const std::size_t size : {0xFFFF, 0x10000}) sent.push_back(numbered(2, size - unpadded));
  for (const std::uint32_t count : {0xFF, 0x100}) {
    Args& many = sent.emplace_back();
    while (many.size() < count) many.add("a", true);
  }
  agree();
  for (const Args& args : sent) call_by(echo, args);
  settle();
  ASSERT_EQ(results.size(), sent.size());
  for (std::size_t i = 0; i < sent.size(); ++i) EXPECT_TRUE(*results[i] == sent[i]) << i;
}

TEST_F(CompactFrames, MayArriveAByteAtATime) {
  agree();
  for (std::uint32_t number = 1; number <= 3; ++number) call_by(echo, numbered(number));
  for (int bytes = 0; bytes < 1000; ++bytes) {
    wire.to_target.may_read = wire.to_caller.may_read = 1;
    settle();
  }
  EXPECT_THAT(delivered, ElementsAre(1, 2, 3));
  EXPECT_EQ(results.size(), 3);
}

TEST_F(CompactFrames, RepeatARefusedMethodAndNotTheOneBeforeIt) {
  const RequestPrefix unknown("fake://here/test/0.1/echo-wrong");
  agree();
  call_by(echo, numbered(1));
  call_by(unknown, numbered(2));
  call_by(unknown, numbered(3));
  settle();
  EXPECT_THAT(delivered, ElementsAre(1));
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ(results[2].error().code, ErrorCode::no_such_method);
}

TEST_F(CompactFrames, AreNotUsedForAnXrlThatTheTargetWouldForget) {
  const RequestPrefix lengthy("fake://" + std::string(2000, 'a') + "/test/0.1/echo-key");
  agree();
  for (int i = 0; i < 2; ++i) call_by(lengthy, {});
  settle();
  ASSERT_EQ(results.size(), 2);
  EXPECT_TRUE(results[1]);
}

TEST_F(CompactFrames, WaitForRoomLikeAnyOther) {
  limits.max_held_calls = 4;
  answer_to(request(1, hold_xrl, numbered(1)) + compact(call_marker, 2, numbered(2)) +
            compact(call_marker, 3, numbered(3)));
  EXPECT_THAT(delivered, ElementsAre(1, 2));
  release();
  settle();
  EXPECT_THAT(delivered, ElementsAre(1, 2, 3));
}

TEST_F(CompactFrames, WithNoRequestBeforeThemAreNonsense) {
  EXPECT_EQ(answer_to(compact(call_marker, 1, numbered(1, 100))), "");
  EXPECT_EQ(logged("sent something that is not a request"), 1);
}

TEST_F(CompactFrames, AfterAMalformedRequestRepeatNothing) {
  answer_to(request(1, echo_xrl, numbered(1)) + frame_bytes({.seqno = 2}, "junk") +
            compact(call_marker, 3, numbered(3, 100)));
  EXPECT_THAT(delivered, ElementsAre(1));
}

TEST_F(CompactFrames, KeepToTheFrameLimitAtBothEnds) {
  limits.max_frame_bytes = 1000;
  answer_to(request(1, echo_xrl));
  EXPECT_THAT(answer_to(compact(call_marker, 2, numbered(2, 1000))), HasSubstr("over the limit"));

  FakeNetwork other;
  other.limits.max_frame_bytes = 1000;
  other.call(echo_xrl);
  other.wire.to_caller.bytes = compact(reply_marker, nth_seqno(1), numbered(1, 1000));
  other.settle();
  ASSERT_EQ(other.results.size(), 1);
  EXPECT_THAT(other.results[0].error().note, HasSubstr("over the limit"));
}

}  // namespace
}  // namespace xipc::test
