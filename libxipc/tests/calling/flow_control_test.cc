// What flow control promises, for random graphs of daemons with small limits.

#include "libxipc/tests/calling/daemon_graph.hh"
#include "libxipc/tests/support/properties.hh"

namespace xipc::test {
namespace {

template <typename Number>
Number any_between(Number least, Number most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<Number>(least, most + 1));
}

void for_any_graph(const std::function<void()>& property) {
  constexpr int graphs = 50;
  check_seeded(property, graphs);
}

DaemonGraph::Plan any_plan() {
  return {.limits = {.max_queued_calls = any_between<std::size_t>(1, 12),
                     .max_queued_bytes = any_between<std::size_t>(300, 6000)},
          .seed = any_between<std::uint32_t>(1, 1 << 30),
          .daemons = any_between<std::size_t>(2, 5)};
}

void check_bounds(const DaemonGraph::Plan& plan, const DaemonGraph::Sizes& sizes) {
  const Limits& limits = plan.limits;
  const Load one_call{1, DaemonGraph::largest_padding + 100};
  // Each call that is given up adds a header.
  const std::size_t headers =
      FrameHeader::size * (limits.max_queued_calls + limits.max_waiting_calls);
  RC_ASSERT(sizes.unsent_calls <= limits.max_queued_bytes + one_call.bytes + headers);
  RC_ASSERT(sizes.queued.calls <= limits.max_queued_calls + limits.max_waiting_calls);
  RC_ASSERT(sizes.queued.bytes <=
            limits.max_queued_bytes + limits.max_waiting_bytes + one_call.bytes + headers);
  // Any caller may have one call held.
  const std::size_t callers = plan.daemons + 1;
  RC_ASSERT(sizes.held.calls <= limits.max_held_calls + callers);
  RC_ASSERT(sizes.held.bytes <= limits.max_held_bytes + (callers * one_call.bytes));
}

bool has_a_cause(const DaemonGraph::Call& call) {
  switch (call.code) {
    case ErrorCode::okay:
      return true;
    case ErrorCode::timed_out:
      return call.has_deadline;
    case ErrorCode::transport_failed:
      return call.has_lost_target;
    case ErrorCode::no_room:
      return call.met_hard_bound;
    default:
      return call.code == ErrorCode::command_failed && call.has_failed_further_on;
  }
}

/// Returns how many calls failed with `code`.
std::size_t play_out(const DaemonGraph::Plan& plan, ErrorCode code = ErrorCode::no_room) {
  constexpr int an_hour = 360'000;
  DaemonGraph graph(plan);
  for (int steps = 0; !graph.finish(); ++steps) {
    RC_ASSERT(steps < an_hour);
    graph.step();
    check_bounds(plan, graph.sizes());
  }
  const auto calls = graph.calls();
  for (const DaemonGraph::Call& call : calls) RC_ASSERT(call.endings == 1 && has_a_cause(call));
  return std::ranges::count(calls, code, &DaemonGraph::Call::code);
}

TEST(AnyGraph, WhoseHandlersSimplyCallNeedsNoLoanAndFailsNoCall) {
  for_any_graph([] {
    DaemonGraph::Plan plan = any_plan();
    plan.has_loans = false;
    RC_ASSERT(play_out(plan) == 0U);
  });
}

TEST(AnyGraph, WhoseHandlersWaitForRoomFinishesAndFailsNoCall) {
  for_any_graph([] {
    DaemonGraph::Plan plan = any_plan();
    plan.waits_in_handlers = any_between<std::uint32_t>(1, 2);
    RC_ASSERT(play_out(plan) == 0U);
  });
}

TEST(AnyGraph, WithDeadlinesAndDeathsEndsEachCallOnceAndFreesAllRoom) {
  std::size_t losses = 0;
  for_any_graph([&losses] {
    DaemonGraph::Plan plan = any_plan();
    plan.waits_in_handlers = 3;
    plan.deadlines = 4;
    plan.has_deaths = any_between(0, 1) == 1;
    losses += play_out(plan, ErrorCode::transport_failed);
  });
  EXPECT_GT(losses, 0);
}

TEST(AnyGraph, AtItsHardBoundsStaysWithinThem) {
  std::size_t refusals = 0;
  for_any_graph([&refusals] {
    DaemonGraph::Plan plan = any_plan();
    plan.limits.max_waiting_calls = any_between<std::size_t>(1, 20);
    plan.limits.max_waiting_bytes = any_between<std::size_t>(1000, 10'000);
    plan.limits.max_held_calls = any_between<std::size_t>(30, 60);
    plan.limits.max_held_bytes = any_between<std::size_t>(2000, 20'000);
    plan.deadlines = 1;
    refusals += play_out(plan);
  });
  EXPECT_GT(refusals, 0);
}

}  // namespace
}  // namespace xipc::test
