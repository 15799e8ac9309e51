// Daemons that call each other from their handlers make progress or fail loudly, and never hang.

#include "libxipc/tests/load/props.hh"

namespace xipc::test {
namespace {

using testing::AnyOf;
using testing::Each;

constexpr std::string_view standoff_warning = "each wait for the other";
constexpr Duration keepalive_time = 60ms;

/// A few more updates than fit, as a full table is to the default limits.
constexpr std::size_t updates = 60;

struct Load {
  Limits limits;
  std::size_t padding = 0;
};

const Load many_calls{{.max_queued_calls = 50, .keepalive_time = keepalive_time}};
const Load many_bytes{{.max_queued_bytes = 200'000, .keepalive_time = keepalive_time}, 4000};

enum class Lookups { with_a_token, after_wait_for_room };

/// Sends its peer updates, and answers each of the peer's only after asking it a lookup.
class Daemon {
 public:
  Daemon(Scene& scene, const std::string& name, const std::string& peer, const Load& load,
         Lookups lookups)
      : router_(scene.world.io(), name, scene.options(load.limits)),
        peer_(router_, peer),
        update_(record_args(0, load.padding)) {
    serve(router_, "load/0.1/lookup", [](ArgsView args, RawResponder responder) {
      responder.reply(args);
    }).detach();
    serve(router_, "load/0.1/update", [this, lookups](ArgsView, RawResponder responder) {
      look_up(lookups, [owed = std::make_shared<RawResponder>(std::move(responder))](
                           const Result<Args>& found) {
        // Passed on whole, the error would reach the peer as a 102.
        found ? owed->reply(ArgsView()) : owed->fail({found.error().code});
      });
    }).detach();
    scene.world.await_ready(router_);
  }

  void send_updates() {
    for (; sent_ < updates && peer_.has_room(); ++sent_) {
      peer_.call("load/0.1/update", update_,
                 [this](const Result<ArgsView>& reply) { codes.push_back(code_of(reply)); });
    }
    if (sent_ == updates) return;
    peer_.wait_for_room([this](const Result<void>& room) {
      if (!room) {
        ++sent_;
        codes.push_back(code_of(room));
      }
      send_updates();
    });
  }

  [[nodiscard]] bool is_done() const { return codes.size() == updates && open_lookups_ == 0; }

  std::vector<int> codes;

 private:
  void look_up(Lookups lookups, const std::function<void(const Result<Args>&)>& answer) {
    ++open_lookups_;
    const auto done = [this, answer](const Result<Args>& found) {
      --open_lookups_;
      answer(found);
    };
    if (lookups == Lookups::with_a_token) {
      call_with_token(peer_, "load/0.1/lookup", {}, done);
      return;
    }
    peer_.wait_for_room([this, done](const Result<void>& room) {
      if (room) {
        peer_.call("load/0.1/lookup", {}, done);
      } else {
        done(room.error());
      }
    });
  }

  int open_lookups_ = 0;
  Router router_;
  Client peer_;
  Args update_;
  std::size_t sent_ = 0;
};

class MutualCalls : public testing::TestWithParam<std::string> {
 protected:
  static void expect_every_call_to_end(const Load& load, Lookups lookups) {
    Scene scene(GetParam());
    Daemon a(scene, "a", "b", load, lookups);
    Daemon b(scene, "b", "a", load, lookups);
    a.send_updates();
    b.send_updates();
    ASSERT_TRUE(scene.world.run_until([&] { return a.is_done() && b.is_done(); }, patience))
        << a.codes.size() << " and " << b.codes.size() << " updates have ended";

    for (const Daemon* daemon : {&a, &b}) {
      EXPECT_THAT(daemon->codes, Each(AnyOf(100, 212)));
      if (std::ranges::count(daemon->codes, 212) != 0) {
        EXPECT_GT(scene.world.logged(standoff_warning), 0);
      }
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Load, MutualCalls, testing::ValuesIn(every_family()), family_name);

TEST_P(MutualCalls, PastTheLimitOnCallsAllEnd) {
  expect_every_call_to_end(many_calls, Lookups::with_a_token);
}

TEST_P(MutualCalls, PastTheLimitOnBytesAllEnd) {
  expect_every_call_to_end(many_bytes, Lookups::with_a_token);
}

TEST_P(MutualCalls, ThatWaitForRoomInsideHandlersAllEnd) {
  expect_every_call_to_end(many_calls, Lookups::after_wait_for_room);
  expect_every_call_to_end(many_bytes, Lookups::after_wait_for_room);
}

class HeldCalls : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Load, HeldCalls, testing::ValuesIn(every_family()), family_name);

TEST_P(HeldCalls, AtATargetThatCallsNobodyAreLeftAlone) {
  for (const Load& load : {many_calls, many_bytes}) {
    std::vector<int> codes;
    Scene scene(GetParam(), load.limits);
    std::vector<RawResponder> held;
    const Subscription method =
        serve(scene.server->router, "load/0.1/update",
              [&held](ArgsView, RawResponder responder) { held.push_back(std::move(responder)); });
    scene.world.await_ready(scene.server->router);
    Router router(scene.world.io(), "patient", scene.options(load.limits));
    Client client(router, "sample");
    for (std::size_t i = 0; i < updates; ++i) {
      call_with_token(client, "load/0.1/update", record_args(0, load.padding),
                      [&codes](const Result<Args>& reply) { codes.push_back(code_of(reply)); });
    }

    EXPECT_FALSE(scene.world.run_until([&] { return !codes.empty(); }, 4 * keepalive_time));
    EXPECT_LT(held.size(), updates);
    scene.run_until([&] {
      for (RawResponder& owed : std::exchange(held, {})) owed.reply(ArgsView());
      return codes.size() == updates;
    });
    EXPECT_THAT(codes, Each(100));
    EXPECT_EQ(scene.world.logged(standoff_warning), 0);
  }
}

}  // namespace
}  // namespace xipc::test
