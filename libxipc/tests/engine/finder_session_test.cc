// Each end of a finder link, against the other as the test plays it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

const std::string echo = "finder://finder/test/0.1/echo";

class FinderLinkEnd : public testing::Test, public FakeNetwork {
 protected:
  std::vector<Message> tell_finder(const std::string& bytes = {}) {
    finder();
    wire.to_target.bytes += bytes;
    settle();
    return take_messages(wire.to_caller.bytes);
  }

  std::vector<Message> tell_client(const std::string& bytes = {}) {
    client();
    wire.to_caller.bytes += bytes;
    settle();
    return take_messages(wire.to_target.bytes);
  }
};

TEST(CloseAtEveryByteOfAFinderReply, CompletesTheCallExactlyOnce) {
  const std::string reply = finder_reply(1001, "number:u32=7");
  for (std::size_t size = 0; size <= reply.size(); ++size) {
    FakeNetwork net;
    net.client().call("finder", "test/0.1/echo", {}, net.keep_result());
    net.wire.to_caller = {.bytes = reply.substr(0, size), .ended = true};
    net.pass(40s);
    ASSERT_EQ(net.results.size(), 1) << size;
    EXPECT_EQ(net.results[0].ok(), size == reply.size()) << size;
  }
}

TEST(BadFinderMessages, EndTheLinkAndNameTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {big_endian(0), "of 0 bytes"},
      {big_endian(65537), "of 65537 bytes"},
      {with_length("Finder 9.9\n"), "bad version"},
      {with_length("Finder 0.2\nMsgType q\n"), "bad type"},
      {with_length("Finder 0.2\nMsgType x\nSeqNo 4294967296\n"), "bad sequence number"},
      {finder_reply(5), "not pending"},
  };
  for (const auto& [bytes, cause] : cases) {
    FakeNetwork net;
    net.finder().call("client", "test/0.1/echo", {}, net.keep_result());
    net.wire.to_target.bytes = bytes + finder_call(1, echo);
    net.settle();
    EXPECT_THAT(net.results.at(0).error().note, HasSubstr(cause));
    EXPECT_EQ(net.logged(cause), 1);
    EXPECT_TRUE(net.delivered.empty());
  }
}

TEST_F(FinderLinkEnd, AnswersABadCallWithAnErrorAndServesTheNext) {
  std::string deep = echo + "?a";
  for (int i = 0; i < 5000; ++i) deep += ":list=";
  const auto replies =
      tell_finder(finder_call(1, echo + "?number:u32=many") + finder_call(2, deep) +
                  finder_call(3, echo + "2") + finder_call(0xFFFFFFFF, echo + "?number:u32=4"));
  ASSERT_EQ(replies.size(), 4);
  EXPECT_EQ(replies[0].code, ErrorCode::bad_args);
  EXPECT_THAT(replies[0].note, HasSubstr("number"));
  EXPECT_THAT(replies[1].note, HasSubstr("nested deeper"));
  EXPECT_EQ(replies[2].code, ErrorCode::no_such_method);
  EXPECT_EQ(replies[3].seqno, 0xFFFFFFFF);
  EXPECT_EQ(replies[3].body, "number:u32=4");
  EXPECT_EQ(log.size(), 1);
}

TEST_F(FinderLinkEnd, FailsOnlyTheCallWhoseValuesCannotBeRead) {
  client().call("finder", "test/0.1/echo", {}, keep_result());
  tell_client(finder_reply(1001, "number:u32=many"));
  EXPECT_EQ(results.at(0).error().code, ErrorCode::bad_args);
  EXPECT_TRUE(client().is_open());
}

TEST_F(FinderLinkEnd, NeverSendsMoreThanXorpTakes) {
  tell_finder(finder_call(1, "finder://finder/test/0.1/hold") +
              finder_call(2, "finder://finder/test/0.1/hold"));
  held.at(0).responder.reply(numbered(0, FinderMessage::max_size).view());
  held.at(1).responder.fail(command_failed(std::string(FinderMessage::max_size, '\n')));
  settle();
  EXPECT_LT(wire.to_caller.bytes.size(), FinderMessage::max_size);
  const auto replies = tell_finder();
  ASSERT_EQ(replies.size(), 2);
  EXPECT_THAT(replies[0].note, HasSubstr("a finder link carries 65536"));
  EXPECT_EQ(replies[1].code, ErrorCode::command_failed);
  EXPECT_FALSE(FinderSession::fits("finder", "a/0.1/b", numbered(0, FinderMessage::max_size)));
}

TEST_F(FinderLinkEnd, StaysUpForHoursOnItsProbesAlone) {
  finder();
  client();
  pass(3h);
  EXPECT_TRUE(finder().is_open() && client().is_open());
}

TEST_F(FinderLinkEnd, FinderSaysHelloAndWaitsTwoMinutesForABusyClient) {
  finder();
  pass(99s);
  EXPECT_TRUE(tell_finder().empty());
  pass(1s);
  EXPECT_THAT(tell_finder().at(0).body, HasSubstr("finder_client/0.2/hello"));
  pass(120s);
  EXPECT_TRUE(finder().is_open());
  pass(1s);
  EXPECT_TRUE(finder().is_closed());
  EXPECT_EQ(logged("does not answer"), 1);
}

TEST_F(FinderLinkEnd, ClientWaitsThirtySecondsFromTheLastReply) {
  for (int i = 0; i < 2; ++i) client().call("finder", "test/0.1/echo", {}, keep_result());
  pass(25s);
  tell_client(finder_reply(1001));
  pass(30s);
  EXPECT_EQ(results.size(), 1);
  pass(1s);
  EXPECT_THAT(results.at(1).error().note, HasSubstr("does not answer"));
}

TEST_F(FinderLinkEnd, FinderStopsReadingAClientThatDoesNotReadAndResumes) {
  limits.max_queued_bytes = 1000;
  wire.to_caller.may_write = 0;
  std::string calls;
  for (std::uint32_t seqno = 0; seqno < 1000; ++seqno) calls += finder_call(seqno, echo);
  tell_finder(calls);
  EXPECT_LT(finder().unsent_bytes(), 1100);
  wire.to_caller.may_write = unlimited;
  EXPECT_EQ(tell_finder().size(), 1000);
}

TEST_F(FinderLinkEnd, FinderDropsAClientThatFallsTooFarBehind) {
  limits.max_finder_backlog_bytes = 10'000;
  wire.to_caller.may_write = 0;
  for (int i = 0; i < 1000; ++i) finder().call("client", "test/0.1/echo", {}, keep_result());
  EXPECT_LT(finder().unsent_bytes(), 11'000);
  pass(1s);
  EXPECT_TRUE(finder().is_closed());
  EXPECT_EQ(logged("bytes behind"), 1);
}

TEST_F(FinderLinkEnd, ClientDropsAFinderThatCallsAndNeverReads) {
  limits.max_finder_backlog_bytes = 10'000;
  wire.to_target.may_write = 0;
  std::string calls;
  for (std::uint32_t seqno = 0; seqno < 1000; ++seqno) calls += finder_call(seqno, echo);
  tell_client(calls);
  EXPECT_TRUE(client().is_closed());
  EXPECT_EQ(logged("does not read"), 1);
}

TEST_F(FinderLinkEnd, DropsAPeerThatNeverFinishesAMessage) {
  tell_finder(big_endian(1000) + "Finder");
  pass(60s);
  EXPECT_TRUE(finder().is_open());
  pass(1s);
  EXPECT_TRUE(finder().is_closed());
  EXPECT_EQ(logged("did not finish a frame"), 1);
}

TEST_F(FinderLinkEnd, FinderAnswersAfterAHalfClose) {
  finder();
  wire.to_target.ended = true;
  wire.to_caller.may_write = 5;
  tell_finder(finder_call(1, echo) + finder_call(2, echo));
  wire.to_caller.may_write = unlimited;
  EXPECT_EQ(tell_finder().size(), 2);
  EXPECT_TRUE(finder().is_closed());
}

}  // namespace
}  // namespace xipc::test
