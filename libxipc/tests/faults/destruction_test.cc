// A router with work of every kind pending is destroyed from each kind of callback.
// AddressSanitizer is the main judge here.

#include <map>
#include <thread>

#include "libxipc/io/timer.hh"
#include "libxipc/tests/faults/scene.hh"

namespace xipc::test {
namespace {

/// The scene's routers, and a doomed one that calls them, serves them and watches them.
class Doom : public Scene {
 public:
  explicit Doom(const std::string& on_family) : Scene(on_family) {
    world.await_ready(*doomed);
    EXPECT_TRUE(ping(outgoing));
    for (std::uint32_t i = 0; i < 3; ++i) {
      outgoing.hold({i}, bystander(), {.timeout = i * 1h});
      incoming.hold({i}, [this](const Result<sample::HoldReply>& reply) {
        incoming_failures += reply ? 0 : 1;
      });
    }
    doomed->wait_for_target("absent", bystander());
    doomed->watch_class("sample", bystander()).detach();
    doomed->on_finder_state(bystander()).detach();
    run_until([this] { return target().held.size() == 3 && served.held.size() == 3; });
  }

  /// A callback that must not run once the router has gone.
  struct Bystander {
    void operator()(const auto&... /*event*/) const {
      doom->late_callbacks += doom->doomed ? 0 : 1;
    }
    Doom* doom;
  };

  /// A callback that leaves fresh work in every queue, and then destroys the router.
  struct Killer {
    void operator()(const auto&... /*event*/) const { doom->kill(); }
    Doom* doom;
  };

  Bystander bystander() { return {this}; }
  Killer killer() { return {this}; }

  void kill() {
    if (!doomed) {
      ++late_callbacks;
      return;
    }
    outgoing.ping(bystander());
    outgoing.echo({"not resolved yet"}, bystander());
    doomed->call({"finder", "common/0.1/get_status"}, bystander());
    doomed.reset();
  }

  /// Calls a method of the doomed router, twice, so that a second request is behind the first.
  void call_doomed(const std::string& method) {
    world.await_ready(*doomed);
    for (int i = 0; i < 2; ++i) router.call({"doomed", method}, [](const Result<Args>&) {});
  }

  static Limits doomed_limits() { return {.max_queued_calls = 10, .keepalive_time = 200ms}; }

  std::size_t late_callbacks = 0;
  std::size_t incoming_failures = 0;
  std::unique_ptr<Router> doomed =
      std::make_unique<Router>(world.io(), "doomed", options(doomed_limits()));
  SampleTarget served{*doomed};
  sample::Client outgoing{*doomed, "sample"};
  sample::Client incoming{router, "doomed"};
};

const std::map<std::string, void (*)(Doom&)> ways_to_die{
    {"reply",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.outgoing.ping(doom.killer());
     }},
    {"reply_with_a_deadline",
     [](Doom& doom) { doom.outgoing.ping(doom.killer(), {.timeout = 1h}); }},
    {"error_reply", [](Doom& doom) { doom.outgoing.call("sample/0.1/add", {}, doom.killer()); }},
    {"finder_reply",
     [](Doom& doom) { doom.doomed->call({"finder", "common/0.1/get_status"}, doom.killer()); }},
    {"failed_resolution",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.doomed->call({"absent", "a/0.1/b"}, doom.killer());
     }},
    {"failed_connect",
     [](Doom& doom) {
       const Xrl gone = RawListener(doom.world, doom.family).xrl();
       for (int i = 0; i < 3; ++i) doom.doomed->call(gone, doom.killer());
     }},
    {"broken_connection",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.outgoing.hold({}, doom.killer());
       doom.server.reset();
     }},
    {"missed_keepalive",
     [](Doom& doom) {
       RawListener listener(doom.world, doom.family);
       for (int i = 0; i < 3; ++i) doom.doomed->call(listener.xrl(), doom.killer());
       listener.accept().await_end();
     }},
    {"deadline",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.outgoing.hold({}, doom.killer(), {.timeout = 1ms});
     }},
    {"timer_between_a_result_and_its_deadline",
     [](Doom& doom) {
       // All three timers expire together, and so run before anything that the first one posts.
       Timer timer(EventLoop(doom.world.io()));
       doom.doomed->shutdown(doom.bystander(), 1ms);
       timer.start(2ms, doom.killer());
       doom.doomed->wait_for_target("absent", doom.bystander(), {.timeout = 3ms});
       std::this_thread::sleep_for(5ms);
       doom.run_until([&doom] { return !doom.doomed; });
     }},
    {"no_room",
     [](Doom& doom) {
       while (doom.outgoing.has_room()) doom.outgoing.hold({}, doom.bystander());
       for (int i = 0; i < 3; ++i) doom.outgoing.ping(doom.killer());
     }},
    {"room",
     [](Doom& doom) {
       while (doom.outgoing.has_room()) doom.outgoing.ping(doom.bystander());
       for (int i = 0; i < 3; ++i) doom.outgoing.wait_for_room(doom.killer());
     }},
    {"destructor_of_a_callback",
     [](Doom& doom) {
       doom.outgoing.ping([last = Subscription(doom.killer())](const Result<void>&) {});
     }},
    {"handler",
     [](Doom& doom) {
       serve(*doom.doomed, "die/0.1/now", doom.killer()).detach();
       doom.call_doomed("die/0.1/now");
     }},
    {"handler_that_goes_on",
     [](Doom& doom) {
       const auto handler = [&doom, text = std::string(100, 'x')](const ArgsView& args,
                                                                  RawResponder responder) {
         doom.kill();
         responder.reply(args);
         throw std::runtime_error(text);
       };
       serve(*doom.doomed, "die/0.1/now", handler).detach();
       doom.call_doomed("die/0.1/now");
     }},
    {"handler_that_the_finder_calls",
     [](Doom& doom) {
       serve(*doom.doomed, "finder_event_observer/0.1/xrl_target_birth", doom.killer()).detach();
       doom.doomed->watch_class("caller", doom.bystander()).detach();
     }},
    {"ready",
     [](Doom& doom) {
       serve(*doom.doomed, "new/0.1/method", doom.bystander()).detach();
       for (int i = 0; i < 3; ++i) doom.doomed->wait_until_ready(doom.killer());
     }},
    {"target_found",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.doomed->wait_for_target("caller", doom.killer());
     }},
    {"birth",
     [](Doom& doom) {
       for (const char* name : {"caller", "caller", "*"}) {
         doom.doomed->watch_class(name, doom.killer()).detach();
       }
     }},
    {"death",
     [](Doom& doom) {
       const auto watch = [&doom](const TargetEvent& event) {
         event.is_birth ? doom.server.reset() : doom.kill();
       };
       doom.doomed->watch_instance(doom.server->router.instance_name(), watch).detach();
     }},
    {"finder_loss",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.doomed->on_finder_state(doom.killer()).detach();
       doom.world.stop_finder();
     }},
    {"call_that_lost_its_finder",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.doomed->call({"caller", "a/0.1/b"}, doom.killer());
       doom.world.stop_finder();
     }},
    {"startup_request",
     [](Doom& doom) {
       doom.doomed->on_startup(doom.killer()).detach();
       doom.call_doomed("common/0.1/startup");
     }},
    {"shutdown_request",
     [](Doom& doom) {
       doom.doomed->on_shutdown(doom.killer()).detach();
       doom.call_doomed("common/0.1/shutdown");
     }},
    {"call_that_shutdown_aborts",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.outgoing.hold({}, doom.killer());
       doom.doomed->shutdown(doom.bystander(), 1ms);
     }},
    {"end_of_shutdown",
     [](Doom& doom) {
       for (int i = 0; i < 3; ++i) doom.doomed->shutdown(doom.killer(), 1ms);
     }},
};

class Destruction : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Faults, Destruction, testing::ValuesIn(every_family()), family_name);

TEST_P(Destruction, InAnyCallbackRunsNoOtherAndFailsItsCallers) {
  for (const auto& [name, arrange] : ways_to_die) {
    SCOPED_TRACE(name);
    Doom doom(GetParam());
    arrange(doom);
    ASSERT_TRUE(doom.world.run_until([&] { return !doom.doomed && doom.incoming_failures == 3; }));

    // Whatever outlives the router is safe to use, and does nothing.
    doom.served.release(1);
    doom.outgoing.ping(doom.bystander());
    if (doom.server) doom.target().release(10);
    EXPECT_FALSE(doom.ping(doom.incoming));
    EXPECT_EQ(doom.late_callbacks, 0);
    EXPECT_EQ(doom.incoming_failures, 3);
  }
}

TEST_P(Destruction, OfAMethodInItsOwnHandlerLetsTheHandlerFinish) {
  Scene scene(GetParam());
  Subscription once;
  once = serve(scene.server->router, "only/0.1/once",
               [&once, text = std::string(100, 'x')](const ArgsView&, RawResponder responder) {
                 once.cancel();
                 responder.reply(Args().add("text", text).view());
               });
  scene.world.await_ready(scene.server->router);
  std::vector<bool> succeeded;
  for (int i = 0; i < 2; ++i) {
    scene.client.call("only/0.1/once", {},
                      [&succeeded](const Result<Args>& reply) { succeeded.push_back(reply.ok()); });
  }
  scene.run_until([&] { return succeeded.size() == 2; });
  EXPECT_THAT(succeeded, ElementsAre(true, false));
}

TEST_P(Destruction, OfTheFinderAndThePeerInACallbackFailsWhatIsPending) {
  Scene scene(GetParam());
  const auto held = scene.world.await<sample::HoldReply>([&](auto done) {
    scene.client.hold({1}, done);
    scene.client.ping([&scene](const Result<void>&) {
      scene.world.stop_finder();
      scene.server.reset();
    });
  });
  EXPECT_THAT(held.error().note, HasSubstr("without answering"));
}

TEST_P(Destruction, OfTheIoContextFirstDropsEveryCallback) {
  auto world = std::make_unique<World>();
  const finder::Server second_finder(world->io(), {.addresses = {{.port = 0}}});
  SampleProcess server(*world, world->options(GetParam()));
  Router router(world->io(), "caller", world->options());
  sample::Client client(router, "sample");

  const auto runs = std::make_shared<int>(0);
  const auto count = [runs](const auto& /*event*/) { ++*runs; };
  const Subscription watch = router.watch_class("absent", count);
  router.wait_for_target("absent", count, {.timeout = 1h});
  client.hold({1}, count);
  client.hold({2}, count, {.timeout = 1h});
  run_until(*world, [&] { return server.target.held.size() == 2; });
  client.hold({3}, count);
  client.ping(count, {.timeout = 1h});
  router.call({"no name", "a/0.1/b"}, count);

  world.reset();
  server.target.release(1);
  client.ping(count);
  EXPECT_EQ(*runs, 0);
  EXPECT_EQ(runs.use_count(), 2);
}

}  // namespace
}  // namespace xipc::test
