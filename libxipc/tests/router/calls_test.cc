#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <numeric>

#include <fmt/format.h>
#include "libxipc/tests/support/sample_target.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::uint32_t> counting_to(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0U);
  return numbers;
}

class CallsOnEachFamily : public testing::TestWithParam<std::string> {
 protected:
  World world;
  SampleProcess server{world, world.options(GetParam())};
  Router router{world.io(), "caller", world.options()};
  sample::Client client{router, "sample"};
};

INSTANTIATE_TEST_SUITE_P(Router, CallsOnEachFamily, testing::ValuesIn(every_family()),
                         [](const auto& about) { return about.param; });

TEST_P(CallsOnEachFamily, TakeTheFamilyThatTheTargetOffers) {
  const auto sum = world.await<sample::AddReply>([&](auto done) { client.add({2, 3}, done); });
  EXPECT_EQ(sum->sum, 5);
  EXPECT_EQ(client.family(), GetParam());
}

TEST_P(CallsOnEachFamily, CarryAnySizeUpToTheFrameLimit) {
  for (const std::size_t size : {0, 1, 4000, 200'000, 16'000'000}) {
    const std::string text(size, 'x');
    const auto reply =
        world.await<sample::EchoReply>([&](auto done) { client.echo({text}, done); });
    EXPECT_TRUE(reply->text == text) << size;
  }
  const std::string too_large(Limits{}.max_frame_bytes, 'x');
  const auto refused =
      world.await<sample::EchoReply>([&](auto done) { client.echo({too_large}, done); });
  EXPECT_EQ(refused.error().code, ErrorCode::bad_args);
  EXPECT_THAT(refused.error().note, HasSubstr("frame limit"));
  EXPECT_TRUE(world.await([&](auto done) { client.ping(done); }));
}

TEST_P(CallsOnEachFamily, KeepTheirOrderWhileAMethodIsStillResolving) {
  ASSERT_TRUE(world.await([&](auto done) { client.record({.number = 0}, done); }));
  for (std::uint32_t number = 1; number < 100; number += 2) {
    client.hold({number}, [](const Result<sample::HoldReply>&) {});
    client.record({.number = number + 1}, [](const Result<void>&) {});
  }
  ASSERT_TRUE(world.run_until([&] { return server.target.seen.size() == 101; }));
  EXPECT_EQ(server.target.seen, counting_to(101));
}

TEST_P(CallsOnEachFamily, MayBeAnsweredInAnyOrder) {
  std::vector<std::uint32_t> answers;
  for (std::uint32_t number = 0; number < 3; ++number) {
    client.hold({number}, [&answers, number](const Result<sample::HoldReply>& reply) {
      EXPECT_EQ(reply->number, number);
      answers.push_back(number);
    });
  }
  ASSERT_TRUE(world.run_until([&] { return server.target.held.size() == 3; }));
  std::ranges::reverse(server.target.held);
  server.target.release(3);
  ASSERT_TRUE(world.run_until([&] { return answers.size() == 3; }));
  EXPECT_THAT(answers, ElementsAre(2, 1, 0));
}

TEST_P(CallsOnEachFamily, NeverCompleteInsideTheCallThatStartedThem) {
  sample::Client nobody(router, "bad name");
  int completed = 0;
  const auto count = [&completed](const Result<void>&) { ++completed; };
  for (int round = 1; round <= 2; ++round) {
    client.ping(count);
    nobody.ping(count);
    EXPECT_EQ(completed, 2 * (round - 1));
    ASSERT_TRUE(world.run_until([&] { return completed == 2 * round; }));
  }
}

class Calls : public testing::Test {
 protected:
  Result<Args> call(std::string_view xrl) {
    return world.await<Args>([&](auto done) { router.call(*Xrl::parse(xrl), done); });
  }

  World world;
  SampleProcess server{world, world.options()};
  Router router{world.io(), "caller", world.options()};
  sample::Client client{router, "sample"};
};

TEST_F(Calls, BorrowViewsOfTheReplyInAPlainCallback) {
  const std::vector<std::string> words{"b", "c", "a"};
  std::vector<std::string> sorted;
  client.sort({words}, [&sorted](const Result<sample::SortReplyView>& reply) {
    sorted = reply->words.to_vector();
  });
  ASSERT_TRUE(world.run_until([&] { return !sorted.empty(); }));
  EXPECT_THAT(sorted, ElementsAre("a", "b", "c"));
}

TEST_F(Calls, NeedNoStub) {
  EXPECT_EQ(to_text(*call("sample/sample/0.1/add?b:u32=1&a:u32=2")), "sum:u32=3");
  EXPECT_EQ(to_text(*call("sample/sample/0.1/add?:u32=4&:u32=2")), "sum:u32=6");
  EXPECT_EQ(*call("finder/common/0.1/get_target_name")->get<std::string>("name"), "finder");
}

TEST_F(Calls, MayBeResolvedAlreadyButNeedTheKey) {
  const auto reply = call("finder/finder/0.2/resolve_xrl?xrl:txt=finder://sample/sample/0.1/ping");
  const std::string resolved = reply->get<std::vector<std::string>>("resolutions")->at(0);
  EXPECT_TRUE(call(resolved));
  EXPECT_EQ(call(resolved.substr(0, resolved.rfind('-'))).error().code, ErrorCode::no_such_method);
}

TEST_F(Calls, FailWithTheMethodTheCodeAndTheReason) {
  EXPECT_EQ(call("nobody/a/0.1/b").error().to_string(),
            "a/0.1/b: 201 Resolve failed: no target nobody is registered");
  EXPECT_EQ(call("sample/sample/0.1/add?a:u32=1&b:txt=x").error().to_string(),
            "sample/0.1/add: 101 Bad argument(s): b must be u32, not txt");
}

TEST_F(Calls, FailIfTheReplyHasTheWrongShape) {
  Router liar(world.io(), "liar", world.options());
  const auto lie = serve(liar, sample::AddMethod::name, [](ArgsView, RawResponder responder) {
    responder.reply(Args().add("sum", "five"));
  });
  world.await_ready(liar);
  const auto sum = world.await<sample::AddReply>(
      [&](auto done) { sample::Client(router, "liar").add({2, 3}, done); });
  EXPECT_EQ(sum.error().to_string(), "sample/0.1/add: 231 Bad reply: sum must be u32, not txt");
  EXPECT_TRUE(sum.error().may_have_run());
}

TEST_F(Calls, TakeTheValuesThatTheyKnowFromANewerTargetButMayNotGiveItMore) {
  Router newer(world.io(), "newer", world.options());
  for (const std::string_view name : {sample::AddMethod::name, sample::PingMethod::name}) {
    serve(newer, name, [](ArgsView, RawResponder responder) {
      responder.reply(Args().add("carry", false).add("sum", 5U).add("text", "five"));
    }).detach();
  }
  world.await_ready(newer);
  sample::Client old(router, "newer");
  EXPECT_EQ(world.await<sample::AddReply>([&](auto done) { old.add({2, 3}, done); })->sum, 5U);
  EXPECT_TRUE(world.await([&](auto done) { old.ping(done); }));

  const Error refused = call("sample/sample/0.1/add?a:u32=1&b:u32=2&c:u32=3").error();
  EXPECT_EQ(refused.note, "\"c\" of type u32 is not expected");
  EXPECT_FALSE(refused.may_have_run());
}

TEST(GeneratedStructs, CompareByWhatTheirViewsShow) {
  const std::vector<std::string> words{"a", "b"};
  const std::array<std::string_view, 2> same{"a", "b"};
  EXPECT_TRUE(sample::SortArgs{words} == sample::SortArgs{same});
  EXPECT_TRUE(sample::SortArgs{words} != sample::SortArgs{std::span(same).first(1)});
  EXPECT_TRUE(sample::SortReply{words} == sample::SortReply{words});
  const std::string padding = "pad";
  EXPECT_TRUE((sample::RecordArgs{1, bytes_of("pad")} == sample::RecordArgs{1, bytes_of(padding)}));
  EXPECT_TRUE((sample::RecordArgs{1, bytes_of("pad")} != sample::RecordArgs{1, bytes_of("pan")}));
}

TEST(Addresses, PrintWithFmt) {
  EXPECT_EQ(fmt::format("{} {:>6} {}", *Ipv4Net::parse("10.0.0.0/8"), *Ipv6::parse("::1"), Mac()),
            "10.0.0.0/8    ::1 " + Mac().to_string());
}

TEST_F(Calls, EndWith211AtTheirDeadlineAndIgnoreTheLateReply) {
  // Once its method is resolved a call is sent at once, and so arrives however soon it times out.
  ASSERT_TRUE(world.await<sample::HoldReply>([&](auto done) {
    client.hold({0}, done);
    ASSERT_TRUE(world.run_until([&] { return !server.target.held.empty(); }));
    server.target.release(1);
  }));
  std::vector<ErrorCode> endings;
  client.hold(
      {1}, [&](const Result<sample::HoldReply>& reply) { endings.push_back(reply.error().code); },
      {.timeout = 10ms});
  ASSERT_TRUE(world.run_until([&] { return !endings.empty() && !server.target.held.empty(); }));
  server.target.release(1);
  EXPECT_TRUE(world.await([&](auto done) { client.ping(done); }));
  EXPECT_THAT(endings, ElementsAre(ErrorCode::timed_out));
}

TEST_F(Calls, AreNotSentOnceTheyHaveTimedOut) {
  const auto late =
      world.await([&](auto done) { client.record({.number = 1}, done, {.timeout = 1ns}); });
  EXPECT_EQ(late.error().code, ErrorCode::timed_out);
  EXPECT_TRUE(world.await([&](auto done) { client.record({.number = 2}, done); }));
  EXPECT_THAT(server.target.seen, ElementsAre(2));
}

TEST_F(Calls, LetAnExceptionFromACallbackOutOfRunAndGoOn) {
  bool second_done = false;
  client.ping([](const Result<void>&) { throw std::logic_error("from a callback"); });
  client.ping([&second_done](const Result<void>&) { second_done = true; });
  EXPECT_THROW(std::ignore = world.run_until([] { return false; }), std::logic_error);
  EXPECT_TRUE(world.run_until([&] { return second_done; }));
}

TEST_F(Calls, PreferTheFastestFamily) {
  const SampleProcess generous(world, world.options("t,x,p,s"), "generous");
  sample::Client fast(router, "generous");
  ASSERT_TRUE(world.await([&](auto done) { fast.ping(done); }));
  EXPECT_EQ(fast.family(), "shm");
}

TEST_F(Calls, ToAClassAndItsInstanceShareOneConnection) {
  sample::Client by_instance(router, server.router.instance_name());
  ASSERT_TRUE(world.await([&](auto done) { client.ping(done); }));
  ASSERT_TRUE(world.await([&](auto done) { by_instance.ping(done); }));
  const auto table = call("sample/xipc_inspect/0.1/get_connection_page?after:u64=0");
  EXPECT_THAT(*table->get<std::vector<std::uint64_t>>("calls"), ElementsAre(3));
}

TEST_F(Calls, ToOneOfOurSocketsLeaveItsPathOut) {
  const std::string method = "xipc_inspect/0.1/get_connection_page";
  const std::string xrl = "sample/" + method + "?after:u64=0";
  const std::size_t size = 24 + 4 + 5 + ("unix:///" + method + "-0123456789abcdef").size() + 16;
  EXPECT_THAT(*call(xrl)->get<std::vector<std::uint64_t>>("bytes_in"), ElementsAre(size));
}

TEST_F(Calls, TakeEightBytesBesideTheirValuesOnEveryFamily) {
  for (const std::string& family : every_family()) {
    const SampleProcess local(world, world.options(family), "on_" + family);
    const auto bytes_so_far = [&] {
      const auto table = call("on_" + family + "/xipc_inspect/0.1/get_connection_page?after:u64=0");
      return table->get<std::vector<std::uint64_t>>("bytes_in")->at(0);
    };
    // The first goes in full, and on TCP a tick may bring a new binding.
    std::vector<std::uint64_t> sizes(6);
    std::ranges::generate(sizes, [&, last = std::uint64_t{0}]() mutable {
      const std::uint64_t now = bytes_so_far();
      return now - std::exchange(last, now);
    });
    EXPECT_EQ(std::ranges::min(sizes), 8 + 8) << family;
  }
}

TEST_F(Calls, AreTracedWithTheirResultsAndEscaped) {
  RouterOptions options = world.options();
  options.trace_calls = true;
  SampleProcess traced(world, options, "traced");
  ASSERT_TRUE(world.await<sample::EchoReply>(
      [&](auto done) { sample::Client(traced.router, "traced").echo({"a\nb"}, done); }));
  EXPECT_EQ(world.logged("calling finder://traced/sample/0.1/echo?text:txt=a%0Ab"), 1);
  EXPECT_EQ(world.logged("serving sample/0.1/echo?text:txt=a%0Ab for pid"), 1);
  EXPECT_EQ(world.logged(" ms: 100 Okay text:txt=a%0Ab"), 2);
}

TEST(BackPressure, AFullQueueStillTakesACallAndSaysWhenThereIsRoom) {
  World world;
  SampleProcess server(world, world.options());
  RouterOptions options = world.options();
  options.limits.max_queued_calls = 4;
  Router router(world.io(), "caller", options);
  sample::Client client(router, "sample");

  while (client.has_room()) client.hold({}, [](const Result<sample::HoldReply>&) {});
  EXPECT_TRUE(world.await([&](auto done) { client.ping(done); }));
  EXPECT_EQ(server.target.held.size(), 4);
  bool told = false;
  client.wait_for_room([&](const Result<void>& room) { told = room && client.has_room(); });
  server.target.release(1);
  EXPECT_TRUE(world.run_until([&] { return told; }));
}

TEST(BackPressure, AMillionCallsReachASlowTargetInOrderThroughABoundedQueue) {
  constexpr std::uint32_t total = 1'000'000;
  World world;
  SampleProcess server(world, world.options());
  Router router(world.io(), "caller", world.options());
  sample::Client client(router, "sample");

  std::uint32_t offered = 0;
  std::uint32_t answered = 0;
  std::size_t most_in_flight = 0;
  std::function<void()> offer = [&] {
    while (offered < total && client.has_room()) {
      client.hold({offered++},
                  [&](const Result<sample::HoldReply>& reply) { answered += reply.ok() ? 1 : 0; });
    }
    most_in_flight = std::max<std::size_t>(most_in_flight, offered - answered);
    if (offered < total) client.wait_for_room([&offer](const Result<void>&) { offer(); });
  };
  offer();
  ASSERT_TRUE(world.run_until(
      [&] {
        server.target.release(500);
        return answered == total;
      },
      5min));
  EXPECT_TRUE(server.target.seen == counting_to(total));
  EXPECT_LT(most_in_flight, 2 * Limits{}.max_queued_calls);
}

}  // namespace
}  // namespace xipc::test
