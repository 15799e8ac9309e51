// The short form between two of our own ends.

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

// These are written out, so that a change to the layout shows.

std::string short_frame(char marker, char number, std::uint32_t seqno, const std::string& values) {
  return std::string{marker, number} +
         big_endian(static_cast<std::uint32_t>(values.size())).substr(2) + big_endian(seqno) +
         values;
}
std::string short_call(char number, std::uint32_t seqno, const std::string& values) {
  return short_frame('\xC1', number, seqno, values);
}
std::string short_reply(char number, std::uint32_t seqno, const std::string& values) {
  return short_frame('\xC2', number, seqno, values);
}

std::string binding(char number, std::string_view xrl, const std::string& labels) {
  return "STCP\1\1\0\0\0\0"s + number + "\6\0\0\0d"s +
         big_endian(static_cast<std::uint32_t>(xrl.size())) +
         big_endian(static_cast<std::uint32_t>(labels.size())) + std::string(xrl) + labels;
}

std::string numbered_labels() { return "\xC2\0\6number\xC8\0\7padding"s; }
std::string numbered_values(std::uint32_t number, std::uint32_t padding = 0) {
  return big_endian(number) + big_endian(padding) + std::string(padding, 'x');
}

/// As xrlgen would write it.
struct Numbered {
  std::uint32_t number = 0;
  std::string_view padding{};

  static constexpr auto xrl_fields() {
    return std::tuple{Field{"number", &Numbered::number}, Field{"padding", &Numbered::padding}};
  }
};

struct NumberedMethod {
  static constexpr std::string_view name = "test/0.1/typed";
  static constexpr std::string_view signature{};
  using Args = Numbered;
  using Reply = Numbered;
};

class AgreedNetwork : public FakeNetwork {
 public:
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

  /// Plays a caller that has greeted.
  std::string answer_to(const std::string& requests) {
    if (target().counters().bytes_in == 0) {
      wire.to_target.bytes =
          header_bytes({.type = FrameType::keepalive, .seqno = agreement::first_seqno});
      settle();
      wire.to_caller.bytes.clear();
    }
    wire.to_target.bytes += requests;
    settle();
    return std::exchange(wire.to_caller.bytes, {});
  }

  /// Plays a target that agrees.
  void offer_short_form() {
    wire.to_caller.bytes = header_bytes({.type = FrameType::keepalive_answer,
                                         .seqno = agreement::first_seqno,
                                         .flags = agreement::short_form});
    settle();
  }

  Subscription serve_typed() {
    auto served = serve<NumberedMethod>(
        *dispatcher,
        [](const Numbered& args, Responder<Numbered> responder) { responder.reply(args); });
    dispatcher->add_key(NumberedMethod::name, "test/0.1/typed-key");
    return served;
  }

  const RequestPrefix echo{echo_xrl};
  const RequestPrefix hold{hold_xrl};
  const RequestPrefix typed{"fake://here/test/0.1/typed-key"};
};

class TheShortForm : public testing::Test, public AgreedNetwork {};

TEST_F(TheShortForm, CarriesAnyMixOfMethodsOnceTheTargetHasAgreed) {
  call_by(echo, numbered(1));
  offer_short_form();
  call_by(echo, numbered(2));
  call_by(hold, numbered(3));
  caller().call(echo, pack(Numbered{4}), keep_result());
  call_by(hold, numbered(5));
  settle();
  EXPECT_EQ(wire.to_target.bytes, request(nth_seqno(1), echo_xrl, numbered(1)) +
                                      binding(1, echo_xrl, numbered_labels()) +
                                      short_call(1, nth_seqno(2), numbered_values(2)) +
                                      binding(2, hold_xrl, numbered_labels()) +
                                      short_call(2, nth_seqno(3), numbered_values(3)) +
                                      short_call(1, nth_seqno(4), numbered_values(4)) +
                                      short_call(2, nth_seqno(5), numbered_values(5)));
}

TEST_F(TheShortForm, IsOfferedOnlyToACallerThatGreets) {
  const std::string greeting = request(agreement::first_seqno, hold_xrl);
  target();
  wire.to_target.bytes = greeting;
  settle();
  EXPECT_EQ(wire.to_caller.bytes, "STCP\1\1xipc\7\1\0\0\0d\0\0\0\0\0\0\0\0"s);

  FakeNetwork other;
  other.target();
  other.wire.to_target.bytes = request(0, hold_xrl) + greeting + binding(1, echo_xrl, "");
  other.settle();
  EXPECT_EQ(other.wire.to_caller.bytes, "");
  EXPECT_EQ(other.logged("sent something that is not a request"), 1);
}

TEST_F(TheShortForm, AnswersOnlyACallerThatUsesIt) {
  EXPECT_EQ(answer_to(request(1, echo_xrl, numbered(7))), response(1, numbered(7)));
  EXPECT_EQ(answer_to(binding(9, echo_xrl, numbered_labels()) + binding(3, echo_xrl, "") +
                      short_call(9, 2, numbered_values(7)) + short_call(3, 3, "") +
                      short_call(9, 4, numbered_values(8))),
            binding(1, "", numbered_labels()) + short_reply(1, 2, numbered_values(7)) +
                short_reply(0, 3, "") + short_reply(1, 4, numbered_values(8)));
}

TEST_F(TheShortForm, GivesWayToFullFramesAtItsLimits) {
  std::vector<Args> sent;
  for (const std::size_t size : {0xFFFF, 0x10000}) sent.push_back(numbered(2, size - 8));
  for (const std::size_t size :
       {largest_binding - echo_xrl.size(), largest_binding, largest_binding + 1}) {
    sent.push_back(Args().add(std::string(size - 3, 'n'), true));
  }
  agree();
  for (const Args& args : sent) call_by(echo, args);
  const std::string padding(0xFFFF - 7, 'x');
  for (const std::size_t cut : {1, 0}) {
    const Numbered args{3, std::string_view(padding).substr(cut)};
    caller().call(echo, pack(args), keep_result());
    sent.emplace_back(pack(args));
  }
  call_by(RequestPrefix("fake://" + std::string(2000, 'a') + "/test/0.1/echo-key"),
          sent.emplace_back());
  settle();
  ASSERT_EQ(results.size(), sent.size());
  for (std::size_t i = 0; i < sent.size(); ++i) EXPECT_TRUE(*results[i] == sent[i]) << i;
}

TEST_F(TheShortForm, MayArriveAByteAtATime) {
  agree();
  for (std::uint32_t number = 1; number <= 3; ++number) call_by(echo, numbered(number));
  for (int bytes = 0; bytes < 1000; ++bytes) {
    wire.to_target.may_read = wire.to_caller.may_read = 1;
    settle();
  }
  EXPECT_THAT(delivered, ElementsAre(1, 2, 3));
  EXPECT_EQ(results.size(), 3);
}

TEST_F(TheShortForm, NeedsAValidKeyLikeAnyCall) {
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

TEST_F(TheShortForm, ForgetsAMethodWithTheNumberThatIsBoundAgain) {
  answer_to(binding(1, echo_xrl, numbered_labels()) + short_call(1, 1, numbered_values(1)) +
            binding(1, "fake://here/test/0.1/echo-wrong", numbered_labels()) +
            short_call(1, 2, numbered_values(2)));
  EXPECT_THAT(delivered, ElementsAre(1));
}

TEST_F(TheShortForm, FollowsAMethodThatIsWithdrawnAndOfferedAgain) {
  Subscription served = serve_typed();
  agree();
  const auto code_of_next_call = [this] {
    call_by(typed, numbered(1));
    settle();
    return results.back() ? ErrorCode::okay : results.back().error().code;
  };
  EXPECT_EQ(code_of_next_call(), ErrorCode::okay);
  served.cancel();
  EXPECT_EQ(code_of_next_call(), ErrorCode::no_such_method);
  served = serve_typed();
  EXPECT_EQ(code_of_next_call(), ErrorCode::okay);
}

TEST_F(TheShortForm, GivesWrongArgumentsTheErrorOfAFullFrame) {
  const Subscription served = serve_typed();
  agree();
  call_by(typed, numbered(1));
  call_by(typed, Args().add("padding", "").add("number", 2U));
  call_by(typed, Args().add("number", 3).add("padding", ""));
  settle();
  EXPECT_TRUE(*results.at(1) == numbered(2));
  EXPECT_EQ(results.at(2).error().note, "number must be u32, not i32");

  AgreedNetwork raw;
  const Subscription served_raw = raw.serve_typed();
  raw.answer_to(binding(1, "fake://here/test/0.1/typed-key", numbered_labels()));
  EXPECT_THAT(raw.answer_to(short_call(1, 1, numbered_values(1, 9).substr(0, 10))),
              HasSubstr("atom 2 of 2 named \"padding\" is malformed"));
  EXPECT_THAT(raw.answer_to(short_call(1, 2, numbered_values(1) + "!")),
              HasSubstr("1 bytes follow"));
}

TEST_F(TheShortForm, WaitsForRoomLikeAnyOther) {
  limits.max_held_calls = 4;
  std::string calls = binding(1, hold_xrl, numbered_labels());
  for (std::uint32_t number = 1; number <= 3; ++number)
    calls += short_call(1, number, numbered_values(number));
  answer_to(calls);
  EXPECT_THAT(delivered, ElementsAre(1, 2));
  release();
  settle();
  EXPECT_THAT(delivered, ElementsAre(1, 2, 3));
}

TEST_F(TheShortForm, EndsAConnectionOnWhichItMakesNoSense) {
  for (const std::string& nonsense : {binding(0, "", ""), binding(1, "", "\xC2\0\7short"s),
                                      binding(1, "", std::string(largest_binding + 1, 'B'))}) {
    AgreedNetwork calling;
    calling.call(echo_xrl);
    calling.offer_short_form();
    calling.wire.to_caller.bytes = nonsense;
    calling.settle();
    EXPECT_EQ(calling.logged("sent something that is not a reply"), 1);

    AgreedNetwork called;
    EXPECT_EQ(called.answer_to(nonsense), "");
    EXPECT_EQ(called.logged("sent something that is not a request"), 1);
  }
  EXPECT_EQ(answer_to(binding(2, echo_xrl, "") + short_call(1, 1, "")), "");
  EXPECT_EQ(logged("sent something that is not a request"), 1);
}

TEST_F(TheShortForm, KeepsToTheFrameLimitAtBothEnds) {
  limits.max_frame_bytes = 1000;
  EXPECT_THAT(answer_to(binding(1, echo_xrl, numbered_labels()) +
                        short_call(1, 2, numbered_values(2, 1000))),
              HasSubstr("over the limit"));

  FakeNetwork other;
  other.limits.max_frame_bytes = 1000;
  other.call(echo_xrl);
  other.wire.to_caller.bytes = short_reply(1, nth_seqno(1), numbered_values(1, 1000));
  other.settle();
  ASSERT_EQ(other.results.size(), 1);
  EXPECT_THAT(other.results[0].error().note, HasSubstr("over the limit"));
}

RC_GTEST_PROP(TheShortFormsTable, KeepsEachCallAndReplyWholeThoughItOverflows, ()) {
  AgreedNetwork network;
  network.agree();
  std::vector<Args> sent;
  const auto kinds = *rc::gen::inRange<std::uint32_t>(1, 2 * most_bindings);
  const auto step = *rc::gen::inRange<std::uint32_t>(1, 8);
  for (std::uint32_t number = 0; number < 3 * most_bindings; ++number) {
    const std::uint32_t kind = number * step % kinds;
    const RequestPrefix& prefix = kind % 5 == 0 ? network.hold : network.echo;
    if (kind % 7 == 0) {
      network.caller().call(prefix, pack(Numbered{number}), network.keep_result());
      sent.push_back(numbered(number));
    } else {
      network.call_by(prefix, sent.emplace_back(Args().add("a" + std::to_string(kind), number)));
    }
    if (&prefix == &network.hold) {
      network.settle();
      network.release();
    }
  }
  network.settle();
  RC_ASSERT(network.results.size() == sent.size());
  for (std::size_t i = 0; i < sent.size(); ++i) RC_ASSERT(bool(*network.results[i] == sent[i]));
}

TEST(TheShortFormOnTcp, BindsItsNumbersAgainAfterEachTick) {
  FakeNetwork network;
  Connection& wire = network.wire;
  CallerSession caller(network.context,
                       std::make_unique<FakeChannel>(wire, wire.to_caller, wire.to_target), "stcp");
  wire.to_caller.bytes = header_bytes({.type = FrameType::keepalive_answer,
                                       .seqno = agreement::first_seqno,
                                       .flags = agreement::short_form});
  caller.service();
  const RequestPrefix echo(FakeNetwork::echo_xrl);
  const auto bytes_of_next_call = [&] {
    caller.call(echo, {}, network.keep_result());
    caller.service();
    return std::exchange(wire.to_target.bytes, {});
  };
  const std::string bound = binding(1, FakeNetwork::echo_xrl, "");
  EXPECT_EQ(bytes_of_next_call(), bound + short_call(1, nth_seqno(1), ""));
  EXPECT_EQ(bytes_of_next_call(), short_call(1, nth_seqno(2), ""));
  caller.tick(std::chrono::seconds(1));
  EXPECT_EQ(bytes_of_next_call(), bound + short_call(1, nth_seqno(3), ""));
}

}  // namespace
}  // namespace xipc::test
