// Handlers that take time hold up neither timers nor other callers, and do not pass for death.

#include <atomic>
#include <list>
#include <map>
#include <thread>

#include "libxipc/tests/load/props.hh"

namespace xipc::test {
namespace {

using testing::Pair;

class AFlood : public testing::TestWithParam<std::string> {
 protected:
  /// With this much, the gaps of a 10 ms timer stay within 30 ms.
  static constexpr Duration tolerable_work = 20ms;
  static constexpr int callers = 10;

  AFlood() {
    work = serve(scene.server->router, "load/0.1/work", [this](ArgsView, RawResponder responder) {
      in_handler();
      responder.reply(ArgsView());
    });
    scene.world.await_ready(scene.server->router);
    for (int i = 0; i < callers; ++i) {
      clients.emplace_back(routers.emplace_back(scene.world.io(), "flood", scene.options()),
                           "sample");
    }
    flood(callers);
  }

  /// Makes all the calls at once, and runs until they have ended.
  void flood(std::int64_t calls) {
    std::int64_t ended = 0;
    for (Client& client : clients) {
      for (std::int64_t i = 0; i < calls / callers; ++i) {
        client.call("load/0.1/work", {}, [this, &ended](const Result<ArgsView>& reply) {
          EXPECT_EQ(code_of(reply), 100);
          in_callback();
          ++ended;
        });
      }
    }
    scene.run_until([&] { return ended == calls; });
  }

  Scene scene{GetParam()};
  std::function<void()> in_handler = [] {};
  std::function<void()> in_callback = [] {};
  Subscription work;
  std::list<Router> routers;
  std::vector<Client> clients;
};

INSTANTIATE_TEST_SUITE_P(Load, AFlood, testing::ValuesIn(every_family()), family_name);

TEST_P(AFlood, OfCallsDoesNotStarveATimer) {
  for (const Duration cost : {20us, 100us}) {
    HelloTimer timer(scene.world, 10ms);
    in_handler = [&] { timer.work_for(cost); };
    flood(80ms / cost);
    EXPECT_LE(timer.most_work_while_due() / cost, tolerable_work / cost) << cost.count() << " ns";
  }
}

TEST_P(AFlood, OfRepliesDoesNotStarveATimer) {
  constexpr Duration cost = 100us;
  HelloTimer timer(scene.world, 10ms);
  in_callback = [&] { timer.work_for(cost); };
  flood(80ms / cost);
  EXPECT_LE(timer.most_work_while_due() / cost, tolerable_work / cost);
}

TEST_P(AFlood, DoesNotKeepAQuietCallerWaiting) {
  constexpr Duration cost = 100us;
  ASSERT_TRUE(scene.ping());
  HelloTimer timer(scene.world, 10ms);
  int handled = 0;
  std::optional<int> handled_before_reply;
  in_handler = [&] {
    timer.work_for(cost);
    if (++handled > 1) return;
    scene.client.ping([&](const Result<void>& reply) {
      EXPECT_EQ(code_of(reply), 100);
      handled_before_reply = handled;
    });
  };
  flood(100ms / cost);
  scene.run_until([&] { return handled_before_reply.has_value(); });
  EXPECT_LE(*handled_before_reply, 2 * tolerable_work / cost);
}

/// A target whose one batch of calls takes more than three times the keepalive time.
class SlowBatch {
 public:
  static constexpr int calls = 250;
  static constexpr Duration cost = 5ms;
  enum class Answers { at_once, after_the_last_call };

  SlowBatch(World& world, const std::string& family, Answers answers)
      : target_(world, family, options(world, family),
                [this, answers](Router& router) { offer(router, answers); }),
        caller_(world.io(), "caller", options(world, family)),
        bystander_(world.io(), "bystander", options(world, family)),
        busy_(caller_, family),
        quiet_(bystander_, family) {
    for (Client* client : {&busy_, &quiet_}) {
      world.await<Args>([&](auto done) { client->call(get_status, {}, done); }).value();
    }
  }

  void start() {
    for (int i = 0; i < calls; ++i) {
      busy_.call("load/0.1/work", {}, [this](const Result<ArgsView>& reply) { note(reply); });
    }
  }

  /// Makes the bystander's call, once the batch is under way.
  [[nodiscard]] bool has_ended() {
    if (handled_ != 0 && !std::exchange(has_asked_, true)) {
      quiet_.call(get_status, {}, [this](const Result<ArgsView>& reply) { note(reply); });
    }
    return ended_ == calls + 1;
  }

  std::map<int, int> count_of_code;
  std::atomic<int> ended_before_last_call = 0;

 private:
  static constexpr std::string_view get_status = "common/0.1/get_status";

  static RouterOptions options(World& world, const std::string& family) {
    RouterOptions result = world.options(family);
    result.limits.keepalive_time = 400ms;
    return result;
  }

  void offer(Router& router, Answers answers) {
    serve(router, "load/0.1/work",
          [this, answers, held = std::vector<RawResponder>()](ArgsView,
                                                              RawResponder responder) mutable {
            // It blocks as work would, but lets all the families run side by side.
            std::this_thread::sleep_for(cost);
            held.push_back(std::move(responder));
            ended_before_last_call = ended_.load();
            if (++handled_ < calls && answers == Answers::after_the_last_call) return;
            for (RawResponder& owed : std::exchange(held, {})) owed.reply(ArgsView());
          })
        .detach();
  }

  void note(const Result<ArgsView>& reply) {
    ++count_of_code[code_of(reply)];
    ++ended_;
  }

  std::atomic<int> handled_ = 0;
  std::atomic<int> ended_ = 0;
  bool has_asked_ = false;
  ThreadedRouter target_;
  Router caller_;
  Router bystander_;
  Client busy_;
  Client quiet_;
};

class ABusyTarget : public testing::Test {
 protected:
  void run_on_every_family(SlowBatch::Answers answers) {
    for (const std::string& family : every_family()) {
      batches.try_emplace(family, world, family, answers);
    }
    for (auto& entry : batches) entry.second.start();
    run_until(world, [this] {
      return std::ranges::count_if(batches, [](auto& entry) { return entry.second.has_ended(); }) ==
             std::ssize(batches);
    });
  }

  World world;
  std::map<std::string, SlowBatch> batches;
};

TEST_F(ABusyTarget, SendsItsRepliesAsTheyAreReadyAndIsNotTakenForDead) {
  run_on_every_family(SlowBatch::Answers::at_once);
  for (const auto& [family, batch] : batches) {
    EXPECT_THAT(batch.count_of_code, ElementsAre(Pair(100, SlowBatch::calls + 1))) << family;
    EXPECT_GT(batch.ended_before_last_call, SlowBatch::calls / 2) << family;
  }
}

TEST_F(ABusyTarget, WhoseHandlersAllDeferIsNotTakenForDead) {
  run_on_every_family(SlowBatch::Answers::after_the_last_call);
  for (const auto& [family, batch] : batches) {
    EXPECT_THAT(batch.count_of_code, ElementsAre(Pair(100, SlowBatch::calls + 1))) << family;
  }
}

}  // namespace
}  // namespace xipc::test
