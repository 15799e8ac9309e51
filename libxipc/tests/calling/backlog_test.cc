// What the backlog promises, however resolutions, room, deadlines and cancellations interleave.

#include "libxipc/calling/backlog.hh"

#include <algorithm>
#include <deque>

#include "libxipc/tests/support/properties.hh"

namespace xipc::test {
namespace {

using Type = Backlog::Action::Type;

/// Plays the finder, the target and the callers around one backlog.
class Scene {
 public:
  void play(std::uint32_t step) {
    const std::uint32_t choice = step / 16;
    // clang-format off
    switch (step % 16) {
      case 0: case 1: case 2: case 3: call(choice); break;
      case 4: end_early(choice, ErrorCode::timed_out); break;
      case 5: end_early(choice, ErrorCode::aborted); break;
      case 6: case 7: answer_resolution(choice % 5 != 0); break;
      case 8: finish_connecting(choice % 5 != 0); break;
      case 9: routes_.forget(choice % 4 == 0 ? "" : method(choice)); break;
      case 10: has_finder_ = choice % 3 != 0; break;
      case 11: case 12: reply(); break;
      default: advance();
    }
    // clang-format on
    while (!has_finder_ && !unanswered_.empty()) answer_resolution(false);
    check_that_only_wanted_calls_are_kept();
  }

  void finish() {
    has_finder_ = true;
    for (advance(); !backlog_.empty() || !in_flight_.empty(); advance()) {
      RC_ASSERT(!unanswered_.empty() || !connecting_.empty() || !in_flight_.empty());
      answer_resolution(true);
      finish_connecting(true);
      reply();
    }
    for (const Record& record : records_) RC_ASSERT(record.completions == 1);
    RC_ASSERT(std::ranges::is_sorted(released_));
  }

 private:
  static constexpr std::size_t window = 3;

  struct Record {
    int completions = 0;
    bool is_waiting = true;
    std::size_t bytes = 0;
    std::weak_ptr<Operation> operation{};
  };

  static std::string method(std::uint32_t choice) { return "a/0.1/" + std::to_string(choice % 3); }

  void call(std::uint32_t choice) {
    const auto number = static_cast<std::uint32_t>(records_.size());
    const Args args = Args().add("number", number).add("padding", std::string(choice % 50, 'x'));
    Record& record = records_.emplace_back(Record{.bytes = args.view().bytes().size()});
    Completion done = [&record](const Outcome&) {
      ++record.completions;
      record.is_waiting = false;
    };
    OperationPtr operation;
    if (choice % 2 == 0) {
      record.operation = operation = std::make_shared<Operation>(std::move(done));
      done = completing(operation);
    }
    const auto ticket = backlog_.add(
        {routes_.for_method(method(choice / 2)), std::move(done), operation}, ArgsWriter::of(args));
    if (operation) operation->hold(Subscription([this, ticket] { backlog_.abandon(ticket); }));
  }

  void end_early(std::uint32_t choice, ErrorCode code) {
    if (records_.empty()) return;
    Record& record =
        records_[records_.size() - 1 - (choice % std::min<std::size_t>(records_.size(), 8))];
    const bool was_waiting = record.is_waiting;
    if (const auto operation = record.operation.lock()) {
      operation->fail({code});
    }
    RC_ASSERT(!was_waiting || record.operation.expired());
  }

  void answer_resolution(bool is_found) {
    if (unanswered_.empty()) return;
    const RoutePtr route = take_first(unanswered_);
    RC_ASSERT(route->state == Route::State::resolving);
    if (is_found) {
      route->state = Route::State::connecting;
      connecting_.push_back(route);
    } else {
      routes_.fail(route, {has_finder_ ? ErrorCode::resolve_failed : ErrorCode::no_finder});
    }
  }

  void finish_connecting(bool succeeds) {
    if (connecting_.empty()) return;
    const RoutePtr route = take_first(connecting_);
    if (route->state != Route::State::connecting) return;
    if (succeeds) {
      route->state = Route::State::ready;
    } else {
      routes_.fail(route, {ErrorCode::transport_failed});
    }
  }

  void reply() {
    if (!in_flight_.empty()) take_first(in_flight_)({});
  }

  void advance() {
    for (auto action = backlog_.next(); action.type != Type::wait; action = backlog_.next()) {
      if (action.type == Type::wait_to_write) {
        RC_ASSERT(in_flight_.size() == window);
        return;
      }
      if (action.type == Type::resolve) {
        unanswered_.push_back(action.call.route);
      } else {
        release(action.type, std::move(action.call), Args(action.args));
      }
    }
  }

  void release(Type type, Backlog::Call call, const Args& args) {
    released_.push_back(args.get<std::uint32_t>("number").value());
    RC_ASSERT(std::exchange(records_[released_.back()].is_waiting, false));
    if (type == Type::send) {
      RC_ASSERT(call.route->state == Route::State::ready && in_flight_.size() < window);
      in_flight_.push_back(std::move(call.done));
    } else {
      RC_ASSERT(call.route->state == Route::State::failed);
      call.done({.error = &call.route->failure});
    }
  }

  void check_that_only_wanted_calls_are_kept() const {
    std::size_t calls = 0;
    std::size_t bytes = 0;
    for (const Record& record : records_) {
      calls += record.is_waiting ? 1 : 0;
      bytes += record.is_waiting ? record.bytes : 0;
    }
    RC_ASSERT((backlog_.load() == Load{calls, bytes}));
  }

  template <typename T>
  static T take_first(std::deque<T>& queue) {
    T first = std::move(queue.front());
    queue.pop_front();
    return first;
  }

  std::deque<Record> records_;
  Routes routes_;
  Backlog backlog_{routes_, [this](const Route&) { return in_flight_.size() < window; }};
  bool has_finder_ = true;
  std::deque<RoutePtr> unanswered_;
  std::deque<RoutePtr> connecting_;
  std::deque<Completion> in_flight_;
  std::vector<std::uint32_t> released_;
};

TEST(Backlog, CompletesEachCallOnceAndInOrderAndFreesWhatIsAbandoned) {
  check_seeded([] {
    Scene scene;
    for (const std::uint32_t step : any_script()) scene.play(step);
    scene.finish();
  });
}

TEST(Backlog, LetsTheNextCallGoWhenOneThatWaitsForItsRouteIsAbandoned) {
  Routes routes;
  Backlog backlog(routes, [](const Route&) { return true; });
  const auto stuck = backlog.add({routes.for_method("a/0.1/slow")}, {});
  backlog.add({routes.for_method("a/0.1/known")}, {});
  EXPECT_EQ(backlog.next().type, Type::resolve);
  backlog.next().call.route->state = Route::State::ready;
  EXPECT_EQ(backlog.next().type, Type::wait);

  backlog.abandon(stuck);
  EXPECT_EQ(backlog.next().type, Type::send);
  EXPECT_TRUE(backlog.empty());
}

}  // namespace
}  // namespace xipc::test
