#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <exception>

#include "bench/probe/measurements.hh"

namespace {

void add_stream_options(CLI::App& command, bench::Stream& stream) {
  auto* length = command.add_option_group("length")->require_option(1);
  length->add_option("--calls", stream.calls, "Calls to make")->check(CLI::PositiveNumber);
  length->add_option("--seconds", stream.seconds, "How long to call")->check(CLI::PositiveNumber);
  command.add_option("--bytes", stream.bytes, "Payload of a call");
  command.add_flag("--coroutines", stream.coroutines, "Use co_await in place of callbacks");
  command.add_option("--timeout", stream.timeout, "A deadline for each call, in seconds");
  command.add_flag("--routes", stream.routes, "Add routes, in place of sending a payload");
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Measures libxipc for scripts/bench_ipc.sh. Start a finder and `serve` first.");
  app.require_subcommand(1);
  bench::Stream stream;
  std::size_t count = 0;
  double per_second = 0;
  double seconds = 0;
  std::uint32_t handler_us = 0;
  std::string script;

  const auto counted = [&](const char* name, const char* description) {
    auto* command = app.add_subcommand(name, description);
    command->add_option("--count", count, "How many")->required()->check(CLI::PositiveNumber);
    return command;
  };
  const auto paced = [&](const char* name, const char* description) {
    auto* command = counted(name, description);
    command->add_option("--per-second", per_second)->required()->check(CLI::PositiveNumber);
    return command;
  };

  const auto timed = [&](CLI::App* command) {
    command->add_option("--seconds", seconds, "For how long")
        ->required()
        ->check(CLI::PositiveNumber);
    return command;
  };
  const auto scripted = [&](const char* name, const char* description) {
    auto* command = app.add_subcommand(name, description);
    command->add_option("script", script, "As the driver writes it")->required();
    return command;
  };

  app.add_subcommand("serve", "Be the target")->callback(bench::serve);
  app.add_subcommand("serve-routes", "Be the target of --routes")->callback(bench::serve_routes);
  app.add_subcommand("co-serve-routes", "The same, with a coroutine for a handler")
      ->callback(bench::co_serve_routes);
  app.add_subcommand("visit", "Be the process that `lifecycle` starts")->callback(bench::visit);
  counted("hold", "Keep idle connections open")->callback([&] { bench::hold_connections(count); });
  counted("populate", "Keep idle targets registered")->callback([&] {
    bench::register_targets(count);
  });

  auto* rate = app.add_subcommand("rate", "Measure the rate and CPU time of a stream of calls");
  add_stream_options(*rate, stream);
  rate->add_option("--window", stream.window, "Calls in flight")->check(CLI::PositiveNumber);
  rate->callback([&] { bench::measure_rate(stream); });

  auto* latency = app.add_subcommand("latency", "Time round trips, with one call in flight");
  add_stream_options(*latency, stream);
  latency->callback([&] { bench::measure_latency(stream); });

  paced("paced", "Measure the CPU time of evenly spaced calls")->callback([&] {
    bench::measure_paced_calls(count, per_second);
  });
  counted("connect", "Time first calls, then later ones")->callback([&] {
    bench::measure_connecting(count);
  });
  counted("lifecycle", "Time starts, registrations, resolutions and deaths")->callback([&] {
    bench::measure_lifecycle(count);
  });
  paced("burst", "Make evenly spaced connections of one call each")->callback([&] {
    bench::measure_burst(count, per_second);
  });

  app.add_subcommand("serve-slowly", "Be the target of `flood` and `bystander`")
      ->callback(bench::serve_slowly);
  timed(counted("flood", "Keep the pipes of that many callers full"))->callback([&] {
    bench::flood(count, seconds);
  });

  timed(counted("in-turn", "Add routes by that many methods in turn, up to four"))->callback([&] {
    bench::measure_methods_in_turn(count, seconds);
  });
  timed(app.add_subcommand("mixed", "Make the calls of a router that loads and drops a table"))
      ->callback([&] { bench::measure_router_mix(seconds); });
  scripted("stand-in", "Be the targets of `replay`")->callback([&] { bench::stand_in(script); });
  timed(scripted("replay", "Play recorded calls"))->callback([&] {
    bench::measure_replay(script, seconds);
  });

  auto* bystander = app.add_subcommand("bystander", "Time a quiet caller and the target's timer");
  bystander->add_option("--handler-us", handler_us, "How long the target takes over each call")
      ->required()
      ->check(CLI::Range(1, 1'000'000));
  timed(bystander)->callback([&] { bench::measure_bystander(handler_us, seconds); });

  CLI11_PARSE(app, argc, argv);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_xipc: {}\n", error.what());
  return 1;
}
