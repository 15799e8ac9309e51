// test_xrl_sender: the calling half of the benchmark pair.

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <iostream>

#include "libxipc/base/environment.hh"
#include "libxipc/io/signals.hh"
#include "tools/common/decimal_option.hh"
#include "tools/pair/command_line.hh"
#include "tools/pair/sender.hh"

namespace xipc::pair {
namespace {

constexpr auto patience_for_receiver = std::chrono::seconds(30);

/// Says what the wait is for if it lasts a second, unless the timer is cancelled or set again.
void explain_wait(boost::asio::steady_timer& timer, std::string subject) {
  timer.expires_after(std::chrono::seconds(1));
  timer.async_wait([subject = std::move(subject)](const boost::system::error_code& cancelled) {
    if (!cancelled) std::cerr << "test_xrl_sender: waiting for " + subject + '\n';
  });
}

void add_plan_flags(CLI::App& app, SenderPlan& plan) {
  const CLI::Validator positive = tools::decimal(1, std::uint64_t{1} << 40U);
  app.add_option("-N,--calls", plan.calls, "Calls in a run (default 10000)")->transform(positive);
  app.add_option("-n,--atoms", plan.atoms, "Atoms in a call of style 1 (default 1)")
      ->transform(tools::decimal(0, 1'000'000));
  app.add_option_function<int>(
         "-s,--style", [&plan](int style) { plan.style = static_cast<Style>(style); },
         "0: no arguments; 1: a list (default); 2: nine arguments, 1.4 kB")
      ->check(CLI::Range(0, 2));
  app.add_option_function<int>(
         "-m,--method", [&plan](int pacing) { plan.pacing = static_cast<Pacing>(pacing); },
         "0: pipelined (default); 1: one call in flight; 2: one call, then pipelined; 3: time a "
         "single call")
      ->check(CLI::Range(0, 3));
  app.add_option("--runs", plan.runs, "Runs, with no pause between (default 20)")
      ->transform(positive);
  app.add_option("--window", plan.window, "Calls in flight (default 40)")->transform(positive);
  app.add_option("-1", "Tunes XORP's event loop; accepted and ignored");
  app.add_option("-2", "Tunes XORP's event loop; accepted and ignored");
}

int run(const SenderPlan& plan, const RouterOptions& options, bool with_receiver) {
  boost::asio::io_context io(1);
  boost::asio::signal_set signals(io);
  xipc::add_unless_ignored(signals, {SIGINT, SIGTERM});

  // A router of its own, so that calls to it take the family that was chosen.
  std::optional<Router> receiver_router;
  std::optional<Receiver> receiver;
  if (with_receiver)
    receiver.emplace(receiver_router.emplace(io, receiver_class, options), print_at_once);

  int status = 1;
  const auto finish = [&](const Result<void>& result) {
    if (io.stopped()) return;
    if (!result) std::cerr << "test_xrl_sender: " << result.error() << '\n';
    status = result ? 0 : 1;
    io.stop();
  };
  signals.async_wait([&finish](const boost::system::error_code&, int) {
    finish(Error{ErrorCode::aborted, "stopped by a signal"});
  });

  Router router(io, "test_xrl_sender", options);
  const std::string target(with_receiver ? receiver_router->instance_name() : receiver_class);
  Sender sender(router, target, plan, finish);
  boost::asio::steady_timer wait_timer(io);
  explain_wait(wait_timer, "the finder at " + options.finder.to_string());
  router.wait_until_ready([&](const Result<void>& ready) {
    if (!ready) return finish(ready);
    explain_wait(wait_timer, target + " to register with the finder");
    router.wait_for_target(target,
                           [&](const Result<void>& found) {
                             wait_timer.cancel();
                             if (found) return sender.start_run();
                             finish(Error{found.error().code, "no " + target + " has appeared"});
                           },
                           {.timeout = patience_for_receiver});
  });
  io.run();
  return status;
}

}  // namespace
}  // namespace xipc::pair

int main(int argc, char** argv) try {
  CLI::App app("Sends runs of XRLs to test_xrl_receiver, checks every reply, and prints each rate.",
               "test_xrl_sender");
  xipc::pair::SenderPlan plan;
  bool with_receiver = false;
  xipc::pair::add_plan_flags(app, plan);
  app.add_flag("-r,--with-receiver", with_receiver, "Run the receiver in this process");
  xipc::RouterOptions options;
  if (const auto status = xipc::pair::parse_with_common_flags(app, argc, argv, options)) {
    return *status;
  }
  if (xipc::environment_text("XORP_PF")) plan.expected_families = options.families;
  return xipc::pair::run(plan, options, with_receiver);
} catch (const std::exception& error) {
  std::cerr << "test_xrl_sender: " << error.what() << '\n';
  return 1;
}
