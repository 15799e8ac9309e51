// Bytes recorded from XORP 1.8.7, which we must read and write exactly.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "libxipc/engine/caller_session.hh"
#include "libxipc/engine/target_session.hh"
#include "libxipc/tests/wire/captures.hh"
#include "libxipc/wire/finder_message.hh"
#include "libxipc/wire/text.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc::test {
namespace {

std::string payload_hex(const Args& args) {
  std::array<std::uint8_t, args_header_size> header{};
  store_args_header(header.data(), args.size());
  return to_hex(header) + to_hex(args.view().bytes());
}

TEST(Golden, ArgumentsAreSentAndPrintedAsXorpDoes) {
  for (const CaptureRow& row : read_capture("arguments")) {
    SCOPED_TRACE(row.at("typed"));
    EXPECT_EQ(payload_hex(*parse_args(row.at("typed"))), row.at("wire"));
    EXPECT_EQ(payload_hex(*parse_args(row.at("printed"))), row.at("wire"));

    const auto wire = from_hex(row.at("wire"));
    PackedArgs packed;
    ASSERT_TRUE(open_payload(wire, default_max_nesting, packed));
    EXPECT_EQ(to_text(*ArgsView::check(packed)), row.at("printed"));
  }
}

TEST(Golden, FrameHeadersAreReadAndWrittenBack) {
  for (const CaptureRow& row : read_capture("frames")) {
    for (const char* side : {"request", "response"}) {
      SCOPED_TRACE(row.at("case") + " " + side);
      const auto frame = from_hex(row.at(side));
      FrameHeader header;
      ASSERT_TRUE(header.load(frame.data()));
      EXPECT_EQ(header.frame_size(), frame.size());
      std::array<std::uint8_t, FrameHeader::size> written{};
      header.store(written.data());
      EXPECT_EQ(to_hex(written), row.at(side).substr(0, 2 * FrameHeader::size));
    }
  }
}

/// Gives its reader a script, and keeps what is written.
struct RecordingChannel final : Channel {
  Transfer read(std::span<std::uint8_t> into) override {
    std::ranges::copy(script, into.begin());
    return {.bytes = std::exchange(script, {}).size()};
  }
  Transfer write(Bytes bytes) override {
    written += to_hex(bytes);
    return {.bytes = bytes.size()};
  }
  void shutdown_write() override {}
  SleepPlan prepare_to_sleep(Interest /*interest*/) override { return {}; }
  bool peer_gone() override { return false; }

  /// Services `session` with `input`, and returns what it wrote since the last time.
  std::string exchange(Session& session, std::string_view input) {
    script = from_hex(input);
    session.service();
    return std::exchange(written, {});
  }

  std::vector<std::uint8_t> script;
  std::string written;
};

class GoldenSessions : public testing::Test {
 protected:
  std::shared_ptr<SessionContext> context =
      std::make_shared<SessionContext>(Limits{}, Logger("test", {}), nullptr);
  std::unique_ptr<RecordingChannel> owned_channel = std::make_unique<RecordingChannel>();
  RecordingChannel& channel = *owned_channel;
  std::vector<CaptureRow> frames = read_capture("frames");
};

TEST_F(GoldenSessions, ACallerSendsXorpsRequestsAndReadsItsResponses) {
  CallerSession session(context, std::move(owned_channel), "stcp");
  session.service();
  std::vector<std::string> results;
  for (const CaptureRow& row : std::span(frames).subspan(1)) {
    const auto request = from_hex(row.at("request"));
    PackedArgs args;
    std::string_view xrl;
    ASSERT_TRUE(open_payload(Bytes(request).subspan(FrameHeader::size), 1, args));
    ASSERT_TRUE(take_request_xrl(args, xrl));
    const std::uint32_t seqno =
        session.call(RequestPrefix(xrl), ArgsWriter::of(*ArgsView::check(args)),
                     [&results](const Outcome& outcome) {
                       const auto values = decode_outcome<Args>(outcome, "");
                       results.push_back(values ? to_text(*values) : values.error().to_string());
                     });
    // The number is the caller's to choose.
    const auto renumbered = [seqno](std::string frame) {
      return frame.replace(12, 8, fmt::format("{:08x}", seqno));
    };
    EXPECT_EQ(channel.exchange(session, renumbered(row.at("response"))),
              renumbered(row.at("request")));
  }
  EXPECT_EQ(results,
            (std::vector<std::string>{"", "", "name:txt=TestReceiver", "101 Bad argument(s)",
                                      "220 Internal error: corrupt xrl"}));
}

TEST_F(GoldenSessions, ATargetGivesXorpsResponses) {
  const auto dispatcher = std::make_shared<Dispatcher>(context);
  const auto offer = [&](const std::string& name, const char* key, const Result<Args>& answer) {
    serve(*dispatcher, name, [answer](ArgsView, RawResponder responder) {
      answer ? responder.reply(*answer) : responder.fail(answer.error());
    }).detach();
    dispatcher->add_key(name, name + key);
  };
  offer("test_xrls/0.1/add_xrl0", "-2d0eb90f01d26009", Args());
  offer("test_xrls/0.1/add_xrl1", "-2d0eb91050cc7d3d", Args());
  offer("test_xrls/0.1/add_xrl2", "-2d0eb9114c4ad884", bad_args(""));
  offer("common/0.1/get_target_name", "-2d0eb90b7c23687f", Args().add("name", "TestReceiver"));

  TargetSession session(context, std::move(owned_channel), "stcp", dispatcher);
  // The last is a wrong key, which we answer with a 202 where XORP says 220.
  for (const CaptureRow& row : std::span(frames).first(frames.size() - 1)) {
    EXPECT_EQ(channel.exchange(session, row.at("request")), row.at("response")) << row.at("case");
  }
}

TEST(Golden, FinderMessagesAreReadAndWrittenBack) {
  for (const char* name : {"finder-register", "finder-watch"}) {
    for (const CaptureRow& row : read_capture(name)) {
      SCOPED_TRACE(row.at("text"));
      FinderMessage message = *FinderMessage::parse(row.at("text"));
      const std::string body = message.is_reply ? to_text(*parse_args(message.body))
                                                : Xrl::parse(message.body)->to_string();
      message.body = body;
      EXPECT_EQ(message.to_string(), row.at("text"));
    }
  }
}

}  // namespace
}  // namespace xipc::test
