// Two routers on two threads, each falling asleep just as the other has something for it.

#include <gtest/gtest.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <random>
#include <thread>

#include "libxipc/tests/support/world.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;

constexpr Duration spin_limit = 30us;
constexpr int trips_per_connection = 200;

/// Most gaps are nothing, which earns polling, and the rest end about when polling does.
void leave_a_gap(std::minstd_rand& random) {
  if (random() % 8 != 0) return;
  const auto end = std::chrono::steady_clock::now() + spin_limit * (80 + random() % 40) / 100;
  while (std::chrono::steady_clock::now() < end) {
  }
}

/// Makes one call at a time on a thread of its own.
class Caller {
 public:
  Caller(const RouterOptions& options, unsigned seed)
      : router_(io_, "caller", options), random_(seed) {
    call();
    thread_ = std::jthread([this] { io_.run(); });
  }
  ~Caller() { io_.stop(); }

  [[nodiscard]] int trips() const { return trips_; }

 private:
  void call() {
    client_.call("gaps/0.1/trip", {}, [this](const Result<ArgsView>& reply) {
      ASSERT_TRUE(reply) << reply.error().to_string();
      leave_a_gap(random_);
      if (++trips_ < trips_per_connection) call();
    });
  }

  boost::asio::io_context io_;
  Router router_;
  Client client_{router_, "target"};
  std::minstd_rand random_;
  std::atomic<int> trips_ = 0;
  std::jthread thread_;
};

class GapsNearThePollingLimit : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Router, GapsNearThePollingLimit, testing::ValuesIn(every_family()),
                         [](const auto& about) { return about.param; });

TEST_P(GapsNearThePollingLimit, NeverStallARoundTrip) {
  World world;
  RouterOptions options = world.options(GetParam());
  options.spin_limit = spin_limit;
  options.limits.keepalive_time = {};  // A keepalive would make up for a lost wake-up.
  Router target(world.io(), "target", options);
  std::minstd_rand random;
  const Subscription served =
      serve(target, "gaps/0.1/trip", [&random](const ArgsView& args, RawResponder responder) {
        leave_a_gap(random);
        responder.reply(args);
      });
  world.await_ready(target);

  options.log_sink = {};  // The world's log belongs to this thread.
  // Polls that end in vain soon stop a connection from polling, so there are many short ones.
  for (unsigned seed = 1; seed <= 10; ++seed) {
    const Caller caller(options, seed);
    ASSERT_TRUE(world.run_until([&] { return caller.trips() == trips_per_connection; }))
        << "stalled after " << caller.trips() << " trips";
  }
}

}  // namespace
}  // namespace xipc::test
