// Callers and targets that flood, stall, hang up and send nonsense, on every family.

#include <unistd.h>

#include <thread>

#include "libxipc/io/timer.hh"
#include "libxipc/tests/faults/scene.hh"
#include "libxipc/tests/support/heap.hh"

namespace xipc::test {
namespace {

class BadPeers : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Faults, BadPeers, testing::ValuesIn(every_family()), family_name);

TEST_P(BadPeers, ATargetThatHasNotOfferedTheShortFormGetsFullOnes) {
  Scene scene(GetParam());
  RawListener listener(scene.world, GetParam());
  for (int i = 0; i < 3; ++i) scene.router.call(listener.xrl(), [](const Result<Args>&) {});
  for (const Frame& frame : listener.accept().await_frames(3)) {
    EXPECT_EQ(frame.type, FrameType::request);
  }
}

/// Keeps a thousand calls in flight. It gives up in the end, so that starvation fails a test and
/// does not hang it.
class Flood {
 public:
  Flood(Scene& scene, std::string_view target, std::string method)
      : router_(scene.world.io(), "flood", scene.world.options()),
        client_(router_, target),
        method_(std::move(method)) {
    for (int i = 0; i < 1000; ++i) call();
    scene.run_until([this] { return answered_ > 3000; });
  }

  [[nodiscard]] bool is_raging() const { return answered_ < most_calls; }

 private:
  static constexpr std::size_t most_calls = 2'000'000;

  void call() {
    client_.call(method_, {}, [this](const Result<ArgsView>& reply) {
      ASSERT_TRUE(reply) << reply.error();
      if (++answered_ < most_calls) call();
    });
  }

  Router router_;
  Client client_;
  std::string method_;
  std::size_t answered_ = 0;
};

TEST_P(BadPeers, AFloodLeavesTurnsForOtherCallersTimersAndTheFinderLink) {
  Scene scene(GetParam());
  const Flood flood(scene, "sample", "sample/0.1/ping");
  EXPECT_TRUE(scene.ping());

  bool fired = false;
  Timer timer(EventLoop(scene.world.io()));
  timer.start(1ms, [&fired] { fired = true; });
  scene.run_until([&fired] { return fired; });
  EXPECT_TRUE(
      scene.world.await([&](auto done) { scene.server->router.wait_for_target("caller", done); }));
  EXPECT_TRUE(flood.is_raging());
}

TEST(BadFinderClients, AFloodLeavesTurnsForOthers) {
  Scene scene("unix");
  const Flood flood(scene, "finder", "common/0.1/get_status");
  const SampleProcess newcomer(scene.world, scene.options(), "newcomer");
  EXPECT_TRUE(scene.ping());
  EXPECT_TRUE(flood.is_raging());
}

TEST_P(BadPeers, AThreadThatWasStalledBlamesNobody) {
  const Limits limits{.keepalive_time = 100ms, .idle_timeout = 250ms};
  Scene scene(GetParam(), limits);
  Router router(scene.world.io(), "stalled", scene.options(limits));
  sample::Client client(router, "sample");
  const auto reply = scene.world.await<sample::HoldReply>([&](auto done) {
    client.hold({1}, done);
    scene.run_until([&] { return !scene.target().held.empty(); });
    std::this_thread::sleep_for(2 * limits.idle_timeout);
    EXPECT_TRUE(scene.ping(client));
    scene.target().release(1);
  });
  EXPECT_TRUE(reply);
  EXPECT_EQ(scene.world.logged("keepalives") + scene.world.logged("gone quiet"), 0);
}

TEST_P(BadPeers, ABurstFollowedBySilenceIsAnsweredInFull) {
  Scene scene(GetParam(), {.max_queued_bytes = 500, .max_held_calls = 7});
  const Xrl record = scene.resolve("record");
  std::string burst;
  for (std::uint32_t i = 0; i < 300; ++i) burst += request(i, record.to_string(), record_args(i));
  RawPeer caller(scene.world, record);
  caller.send(burst);
  EXPECT_EQ(caller.await_frames(300).size(), 300);
  EXPECT_TRUE(std::ranges::is_sorted(scene.target().seen));
}

TEST_P(BadPeers, RepliesOwedAreWrittenAfterAHalfClose) {
  Scene scene(GetParam());
  const Xrl hold = scene.resolve("hold");
  const std::string text(3'000'000, 'x');
  RawPeer caller(scene.world, hold);
  caller.send(request(1, hold.to_string(), hold_args(1)) +
              request(2, scene.resolve("echo").to_string(), Args().add("text", text)));
  caller.half_close();
  EXPECT_GT(caller.await_frames(1).at(0).payload.size(), text.size());
  EXPECT_TRUE(scene.ping());
  scene.target().release(1);
  EXPECT_EQ(caller.await_frames(1).at(0).seqno, 1);
  EXPECT_EQ(caller.await_end(), "");
}

TEST_P(BadPeers, AReplyMadeJustBeforeItsRouterIsDestroyedArrives) {
  Scene scene(GetParam());
  const auto reply = scene.world.await<sample::HoldReply>([&](auto done) {
    scene.client.hold({7}, done);
    scene.run_until([&] { return !scene.target().held.empty(); });
    scene.target().release(1);
    scene.server.reset();
  });
  EXPECT_EQ(reply->number, 7);
}

TEST_P(BadPeers, CallsWrittenJustBeforeAHangUpAreRun) {
  Scene scene(GetParam());
  const Xrl record = scene.resolve("record");
  RawPeer caller(scene.world, record);
  // TCP tells whose a connection is only while it is open, so it must have been accepted by then.
  if (GetParam() == "stcp") caller.exchange(request(9, scene.resolve("ping").to_string()));
  caller.send(request(1, record.to_string(), record_args(1)) +
              request(2, record.to_string(), record_args(2)));
  caller.close();
  scene.run_until([&] { return scene.target().seen.size() == 2; });
  EXPECT_TRUE(scene.ping());
}

TEST_P(BadPeers, ACallerThatNeverReadsCostsUnder32MiBAndIsServedWhenItDoes) {
  Scene scene(GetParam(), quick_ticks());
  const Xrl echo = scene.resolve("echo");
  const std::string frame =
      request(1, echo.to_string(), Args().add("text", std::string(50'000, 'x')));
  RawPeer caller(scene.world, echo);

  const HeapMeter heap;
  std::size_t sent = 0;
  scene.run_until([&] {
    sent += caller.offer(std::string_view(frame).substr(sent % frame.size()));
    return scene.world.logged("is paused") != 0 || sent > (100 << 20);
  });
  EXPECT_LT(heap.growth(), 32 << 20);
  EXPECT_TRUE(scene.ping());
  EXPECT_EQ(caller.await_frames(sent / frame.size()).size(), sent / frame.size());
}

TEST_P(BadPeers, ASlowHandlerHoldsItsCallerBackUntilItAnswers) {
  Limits limits = quick_ticks();
  limits.max_held_calls = 200;
  Scene scene(GetParam(), limits);
  Router router(scene.world.io(), "eager", scene.world.options());
  sample::Client eager(router, "sample");
  std::size_t answered = 0;
  for (std::uint32_t i = 0; i < 3000; ++i) {
    eager.hold({i},
               [&answered](const Result<sample::HoldReply>& reply) { answered += reply.ok(); });
  }
  scene.run_until([&] { return scene.world.logged("is paused") != 0; });
  EXPECT_EQ(scene.target().held.size(), 100);
  EXPECT_TRUE(scene.ping());
  scene.run_until([&] {
    EXPECT_LE(scene.target().held.size(), 100);
    scene.target().release(100);
    return answered == 3000;
  });
  EXPECT_TRUE(std::ranges::is_sorted(scene.target().seen));
}

TEST_P(BadPeers, ATargetThatClosesAtAnyByteOfAReplyCompletesTheCallOnce) {
  Scene scene(GetParam());
  const std::size_t reply_size = response(0, hold_args(1)).size();
  std::vector<Result<Args>> results;
  for (std::size_t size = 0; size <= reply_size; ++size) {
    RawListener listener(scene.world, GetParam());
    scene.router.call(listener.xrl(), [&](const Result<Args>& reply) { results.push_back(reply); });
    RawPeer target = listener.accept();
    target.send(response(target.await_frames(1).at(0).seqno, hold_args(1)).substr(0, size));
    target.close();
    scene.run_until([&] { return results.size() > size; });
    EXPECT_EQ(results[size].ok(), size == reply_size) << size;
  }
  EXPECT_TRUE(scene.ping());
  EXPECT_EQ(results.size(), reply_size + 1);
}

TEST_P(BadPeers, ATargetThatFallsSilentFailsThePendingCall) {
  Scene scene(GetParam());
  Router router(scene.world.io(), "waiting", scene.options({.keepalive_time = 40ms}));
  RawListener listener(scene.world, GetParam());
  std::optional<RawPeer> target;
  const auto reply = scene.world.await<Args>([&](auto done) {
    router.call(listener.xrl(), done);
    target.emplace(listener.accept());
  });
  EXPECT_EQ(reply.error().code, ErrorCode::transport_failed);
  EXPECT_THAT(reply.error().note, HasSubstr("keepalives"));
}

TEST_P(BadPeers, BadCallsGetAnErrorThatNamesTheCause) {
  Scene scene(GetParam());
  const Xrl add = scene.resolve("add");
  const std::string xrl = add.to_string();
  const std::string good = atom_bytes(Args().add("a", 1U).add("b", 2U));
  const std::vector<std::pair<std::string, std::string>> cases{
      {request(1, xrl, Args().add("a", 1U).add("b", "two")), "b must be u32, not txt"},
      {request(1, xrl, Args().add("a", 1U)), "b:u32 is missing"},
      {request(1, xrl, 3, good + atom_bytes(Args().add("c", 3U))), "\"c\" of type u32 is not"},
      {request(1, xrl, 3, good), "it is missing"},
      {request(1, xrl, 2, good.substr(0, good.size() - 1)), "cut short"},
      {request(1, xrl, 1, nested_lists(100'000)), "nested deeper than the limit"},
      {frame_bytes({}, "nonsense"), "not an argument list"},
  };
  RawPeer caller(scene.world, add);
  for (const auto& [bytes, cause] : cases) {
    const Frame answer = caller.exchange(bytes);
    EXPECT_EQ(answer.code, ErrorCode::bad_args) << cause;
    EXPECT_THAT(answer.note, HasSubstr(cause));
  }
  EXPECT_EQ(caller.exchange(request(1, xrl, 2, good)).code, ErrorCode::okay);
  EXPECT_EQ(scene.world.logged("made a bad call"), 1);

  caller.send("GET / HTTP/1.1\r\nHost: nowhere\r\n\r\n");
  EXPECT_EQ(caller.await_end(), "");
  EXPECT_TRUE(scene.ping());
}

TEST_P(BadPeers, ACallWithoutItsOwnMethodsKeyRunsNothing) {
  Scene scene(GetParam());
  const Xrl record = scene.resolve("record");
  const std::string ping = scene.resolve("ping").method;
  const std::string bare = GetParam() + ":///sample/0.1/record";
  RawPeer caller(scene.world, record);
  for (const std::string& xrl : {bare, bare + "-0000000000000000",
                                 bare + ping.substr(ping.find('-')), record.to_string() + "0"}) {
    EXPECT_EQ(caller.exchange(request(1, xrl, record_args(1))).code, ErrorCode::no_such_method);
  }
  EXPECT_EQ(caller.exchange(request(1, record.to_string(), record_args(2))).code, ErrorCode::okay);
  EXPECT_THAT(scene.target().seen, ElementsAre(2));
}

TEST_P(BadPeers, AHandlerKnowsWhoALocalCallerIs) {
  Scene scene(GetParam());
  scene.client.hold({1}, [](const Result<sample::HoldReply>&) {});
  scene.run_until([&] { return !scene.target().held.empty(); });
  const Peer& peer = scene.target().held.front().second.peer();
  EXPECT_EQ(peer.family, GetParam());
  ASSERT_EQ(peer.credentials.has_value(), GetParam() != "stcp" && GetParam() != "tls");
  if (peer.credentials) {
    EXPECT_EQ(peer.credentials->uid, ::geteuid());
    EXPECT_EQ(peer.credentials->gid, ::getegid());
    EXPECT_EQ(peer.credentials->pid, ::getpid());
  } else {
    EXPECT_THAT(peer.address, testing::StartsWith("127.0.0.1:"));
  }
}

}  // namespace
}  // namespace xipc::test
