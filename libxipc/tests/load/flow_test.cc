// Daemons that pace their bulk calls see no failure and no stall, however they call each other.

#include <deque>

#include "libxipc/tests/load/props.hh"

namespace xipc::test {
namespace {

using testing::Each;

constexpr std::size_t updates = 400;
constexpr const char* update_method = "load/0.1/update";

struct Traffic {
  Limits limits;
  std::size_t padding = 0;
};

const Traffic many_calls{{.max_queued_calls = 200}};
const Traffic many_bytes{{.max_queued_bytes = 200'000}, 1000};

enum class Asking : std::uint8_t { plainly, with_a_token, after_a_wait, from_a_queue };

/// Sends the next daemon updates. It answers one only when that has gone `hops` daemons further.
class Daemon {
 public:
  Daemon(Scene& scene, const std::string& name, const std::string& next, const Traffic& traffic,
         Asking asking = Asking::plainly)
      : router(scene.world.io(), name, scene.options(traffic.limits)),
        next_(router, next),
        padding_(traffic.padding),
        asking_(asking) {
    serve(router, update_method, [this](ArgsView args, RawResponder responder) {
      const std::uint32_t hops = args.get<std::uint32_t>("number").value();
      if (hops != 0) return pass_on(hops - 1, std::move(responder));
      is_slow ? held.push_back(std::move(responder)) : responder.reply(ArgsView());
    }).detach();
    scene.world.await_ready(router);
  }

  void send_updates(std::uint32_t hops) {
    for (; sent < updates && next_.has_room(); ++sent) {
      next_.call(update_method, record_args(hops, padding_),
                 [this](const Result<ArgsView>& reply) { codes.push_back(code_of(reply)); });
    }
    if (sent != updates) when_there_is_room([this, hops] { send_updates(hops); });
  }

  void answer_held() {
    for (RawResponder& owed : std::exchange(held, {})) owed.reply(ArgsView());
  }

  Router router;
  bool is_slow = false;
  std::vector<RawResponder> held;
  std::size_t sent = 0;
  std::vector<int> codes;

 private:
  void when_there_is_room(const std::function<void()>& go_on) {
    next_.wait_for_room([this, go_on](const Result<void>& room) {
      ASSERT_EQ(code_of(room), 100);
      EXPECT_TRUE(next_.has_room());
      go_on();
    });
  }

  void pass_on(std::uint32_t hops, RawResponder responder) {
    const auto answer =
        [owed = std::make_shared<RawResponder>(std::move(responder))](const Result<Args>& reply) {
          reply ? owed->reply(ArgsView()) : owed->fail(reply.error());
        };
    const Args args = record_args(hops, padding_);
    const auto ask = [this, args, answer] { next_.call(update_method, args, answer); };
    switch (asking_) {
      case Asking::plainly:
        return ask();
      case Asking::with_a_token:
        call_with_token(next_, update_method, args, answer);
        return;
      case Asking::after_a_wait:
        return when_there_is_room(ask);
      case Asking::from_a_queue:
        questions_.emplace_back(ask);
        if (questions_.size() == 1) work_off_questions();
    }
  }

  void work_off_questions() {
    for (; !questions_.empty() && next_.has_room(); questions_.pop_front()) questions_.front()();
    if (!questions_.empty()) when_there_is_room([this] { work_off_questions(); });
  }

  Client next_;
  std::size_t padding_;
  Asking asking_;
  std::deque<std::function<void()>> questions_;
};

class Flow : public testing::TestWithParam<std::string> {
 protected:
  static void expect_all_to_succeed(std::size_t size, std::uint32_t hops, const Traffic& traffic,
                                    Asking asking) {
    Scene scene(GetParam());
    std::deque<Daemon> ring;
    for (std::size_t i = 0; i < size; ++i) {
      ring.emplace_back(scene, "d" + std::to_string(i), "d" + std::to_string((i + 1) % size),
                        traffic, asking);
    }
    for (Daemon& daemon : ring) daemon.send_updates(hops);
    scene.run_until([&] {
      return std::ranges::all_of(ring,
                                 [](const Daemon& one) { return one.codes.size() == updates; });
    });
    for (const Daemon& daemon : ring) EXPECT_THAT(daemon.codes, Each(100));
  }
};

INSTANTIATE_TEST_SUITE_P(Load, Flow, testing::ValuesIn(every_family()), family_name);

TEST_P(Flow, RoundACycleOfTwoToFiveDaemonsNeverFails) {
  for (std::uint32_t size = 2; size <= 5; ++size) {
    expect_all_to_succeed(size, size, many_calls, Asking::plainly);
    expect_all_to_succeed(size, size, many_bytes, Asking::with_a_token);
  }
}

TEST_P(Flow, FinishesThoughEachHandlerWaitsForRoom) {
  expect_all_to_succeed(2, 1, many_calls, Asking::after_a_wait);
  expect_all_to_succeed(3, 1, many_bytes, Asking::after_a_wait);
}

TEST_P(Flow, FinishesThoughQuestionsWaitForRoomInAQueue) {
  expect_all_to_succeed(2, 1, {{.max_queued_calls = updates}}, Asking::from_a_queue);
}

TEST_P(Flow, ThroughAProxyToASlowTargetWithALongPollBackOnlySlowsTheCallers) {
  Traffic traffic{{.max_queued_calls = 20, .keepalive_time = 2s}};
  traffic.limits.finder_quiet_time = quick_ticks().finder_quiet_time;
  Scene scene(GetParam());
  Daemon slow(scene, "slow", "a", traffic);
  Daemon proxy(scene, "proxy", "slow", traffic);
  Daemon a(scene, "a", "proxy", traffic);
  Daemon b(scene, "b", "proxy", traffic);
  slow.is_slow = a.is_slow = true;
  Client(slow.router, "a").call(update_method, record_args(0), [](const Result<Args>&) {});
  a.send_updates(1);
  b.send_updates(1);

  // Each has had a loan by then.
  scene.run_until([&] { return std::min(a.sent, b.sent) > 20; });
  EXPECT_LT(a.sent + b.sent, updates);
  scene.run_until([&] {
    slow.answer_held();
    return a.codes.size() + b.codes.size() == 2 * updates;
  });
  EXPECT_THAT(a.codes, Each(100));
  EXPECT_THAT(b.codes, Each(100));
}

TEST_P(Flow, BesideLongPollsThatTakeAllTheRoomGoesOnForOneWhoOnlyEverWaits) {
  constexpr std::size_t mark = 4000;
  Scene scene(GetParam());
  Router router(scene.world.io(), "poller", scene.options({.max_queued_calls = mark}));
  sample::Client client(router, "sample");
  while (client.has_room()) client.hold({}, [](const Result<sample::HoldReply>&) {});
  std::function<void(std::uint32_t)> send = [&](std::uint32_t left) {
    client.wait_for_room([&, left](const Result<void>&) {
      client.record({}, [](const Result<void>&) {});
      if (left > 1) send(left - 1);
    });
  };
  send(updates);
  scene.run_until([&] { return scene.target().seen.size() == mark + updates; });
  EXPECT_EQ(scene.target().held.size(), mark);
}

TEST_P(Flow, BringsEveryLargeReplyOfABurstAndThenTakesTheNextCallAtOnce) {
  constexpr std::size_t burst = 300;
  Scene scene(GetParam());
  Daemon target(scene, "target", "none", {});
  target.is_slow = true;
  Client client(scene.router, "target");
  const Args values = record_args(0, 100'000);
  std::vector<int> codes;
  for (int round = 0; round < 2; ++round) {
    for (std::size_t i = 0; i < burst; ++i) {
      client.call(update_method, record_args(0),
                  [&codes](const Result<ArgsView>& reply) { codes.push_back(code_of(reply)); });
    }
    scene.run_until([&] { return target.held.size() == burst; });
    for (RawResponder& owed : std::exchange(target.held, {})) owed.reply(values.view());
  }
  scene.run_until([&] { return codes.size() == 2 * burst; });
  EXPECT_THAT(codes, Each(100));
}

TEST_P(Flow, IsNotUsedUpByLongPollsThatExpire) {
  const Limits limits{.max_queued_calls = 10, .max_held_calls = 62};
  Scene scene(GetParam(), limits);
  Router router(scene.world.io(), "poller", scene.options(limits));
  sample::Client client(router, "sample");
  for (std::size_t polls = 1; polls <= 30; ++polls) {
    const auto reply = scene.world.await<Args>([&](auto done) {
      const auto cancel = call_with_token(client, "sample/0.1/hold", hold_args(0), done);
      scene.run_until([&] { return scene.target().held.size() == polls; });
      cancel();
    });
    ASSERT_EQ(code_of(reply), 230);
  }
  for (int polls = 0; polls < 30; ++polls) {
    const auto reply = scene.world.await<sample::HoldReply>(
        [&](auto done) { client.hold({}, done, {.timeout = 1ms}); });
    ASSERT_EQ(code_of(reply), 211);
  }
  EXPECT_TRUE(client.has_room());
  EXPECT_TRUE(scene.ping(client));
  EXPECT_EQ(scene.target().held.size(), 60);
  for (const auto& [number, responder] : scene.target().held) EXPECT_TRUE(responder.is_given_up());
}

}  // namespace
}  // namespace xipc::test
