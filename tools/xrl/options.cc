#include "tools/xrl/options.hh"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <iostream>
#include <span>

#include "libxipc/base/error.hh"
#include "libxipc/version.hh"
#include "tools/common/decimal_option.hh"
#include "tools/common/durations.hh"
#include "tools/signatures/suggestion.hh"

namespace xipc::tools {
namespace {

constexpr std::size_t default_pings = 1000;
constexpr std::size_t most_repeats = 10'000'000;

/// The times are read once the whole command line has been.
struct Draft {
  XrlOptions options;
  std::string wait = "5";
  std::string interval = "1";
  std::string least_duration = "0";
};

CLI::App& add_command(CLI::App& app, Draft& draft, Command command, const std::string& name,
                      const std::string& description) {
  CLI::App& added = *app.add_subcommand(name, description);
  added.fallthrough()->callback([&draft, command] { draft.options.command = command; });
  added.footer("The options in xrl --help apply too.");
  return added;
}

void add_watch_options(CLI::App& command, Draft& draft) {
  FilterOptions& filter = draft.options.filter;
  command.add_option("target", draft.options.words, "Classes or instances")->required();
  command.add_option("--method", filter.methods, "Only methods whose name contains this")
      ->allow_extra_args(false);
  command.add_option("--peer", filter.peers, "Only calls to or from this target, pid or address")
      ->allow_extra_args(false);
  command.add_flag("--errors", filter.errors_only, "Only calls that fail");
  command.add_option("--slower-than", draft.least_duration, "Only calls that take this long")
      ->type_name("TIME");
  command.add_option("-c,--count", draft.options.count, "Stop after this many replies")
      ->transform(decimal(1, most_repeats));
}

void add_commands(CLI::App& app, Draft& draft) {
  XrlOptions& options = draft.options;
  const auto add_target = [&options](CLI::App& command) {
    command.add_option("target", options.target, "A class or an instance")->required();
  };
  const auto add_names = [&options](CLI::App& command) {
    command.add_option("target", options.words, "Only these classes or instances");
  };
  const auto count_range = decimal(1, most_repeats);

  CLI::App& list = add_command(app, draft, Command::list, "list",
                               "List the targets, with their class, status and families");
  add_names(list);
  list.add_flag("--no-status", options.skips_status, "Ask the finder alone, and no target");

  add_target(add_command(app, draft, Command::describe, "describe",
                         "Show a target's methods and their signatures"));

  CLI::App& call = add_command(app, draft, Command::call, "call",
                               "Call a method, with the types that its signature gives");
  add_target(call);
  call.add_option("method", options.method, "name, interface/name or interface/version/name")
      ->required();
  call.add_option("argument", options.words, "name=value, name=a,b,c or name:type=value");
  call.add_flag("--table", options.prints_table, "Print the reply's lists as columns");

  add_names(add_command(app, draft, Command::watch, "watch",
                        "Print births and deaths as they happen, starting with the living"));

  CLI::App& ping = add_command(app, draft, Command::ping, "ping",
                               "Measure round trips to a target, and show the family used");
  add_target(ping);
  ping.add_option("-c,--count", options.count, "How many calls to time (default 1000)")
      ->transform(count_range);

  CLI::App& stats = add_command(app, draft, Command::stats, "stats",
                                "Show a target's totals by method and by connection");
  add_target(stats);
  stats.add_flag("-a,--all", options.shows_unused, "Include the methods that were never called");

  CLI::App& top = add_command(app, draft, Command::top, "top",
                              "Show the busiest methods and connections, until q is pressed");
  add_names(top);
  top.add_option("-d,--interval", draft.interval, "The time between refreshes (default 1s)")
      ->type_name("TIME");
  top.add_option("-n,--count", options.count, "Stop after this many refreshes")
      ->transform(count_range);

  add_watch_options(add_command(app, draft, Command::monitor, "monitor",
                                "Print each call that the targets receive or make, and its reply"),
                    draft);

  CLI::App& capture = add_command(app, draft, Command::capture, "capture",
                                  "Write the same calls as pcapng, for Wireshark");
  add_watch_options(capture, draft);
  capture.add_option("-o,--output", options.output_path, "The file, or - for standard output")
      ->required()
      ->type_name("FILE");

  add_names(add_command(app, draft, Command::health, "health",
                        "Succeed only if each target is registered, answers and is ready"));

  CLI::App& metrics = add_command(app, draft, Command::metrics, "metrics",
                                  "Print the targets' counters and latencies for Prometheus");
  add_names(metrics);
  metrics
      .add_option_function<std::string>(
          "--listen", [&options](const std::string& address) { options.listen_address = address; },
          "Serve them over HTTP, at a port on loopback or at host:port")
      ->type_name("ADDRESS");

  add_command(app, draft, Command::keygen, "keygen",
              "Make a key file for tls, to copy to each host")
      .add_option("file", options.output_path, "It must not exist")
      ->required();

  // For xrl.bash.
  add_command(app, draft, Command::complete, "complete", "Complete the last of the words")
      .group("")
      ->add_option("word", options.words);
}

std::string usage_problem(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<std::string> unknown = app.remaining();
  if (!app.get_subcommands().empty() || unknown.empty() || unknown.front().starts_with('-')) {
    return std::string(error.what()) + "; try --help";
  }
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  const std::string hint = suggestion(unknown.front(), names);
  return excerpt(unknown.front()) + " is not a command" + (hint.empty() ? "; try --help" : hint);
}

}  // namespace

bool mentions_json(int argc, char** argv) {
  const std::span words(argv, static_cast<std::size_t>(argc));
  const auto end_of_flags = std::ranges::find(words, std::string_view("--"));
  return std::find(words.begin(), end_of_flags, std::string_view("--json")) != end_of_flags;
}

XrlOptions read_xrl_options(int argc, char** argv) {
  Draft draft;
  XrlOptions& options = draft.options;

  CLI::App app("Looks into a running XRL router, and calls its methods.", "xrl");
  app.require_subcommand(0, 1);
  app.set_version_flag("--version", XIPC_VERSION);
  app.add_option("-F,--finder", options.finder,
                 "The finder: host[:port], tls:host[:port] or unix:PATH");
  app.add_option("-w,--wait", draft.wait,
                 "How long to wait for a reply: seconds, or as in 250ms (default 5; 0 is no limit)")
      ->type_name("TIME");
  app.add_option("--xrls", options.xrls_paths,
                 "A .xrls file or a folder of them, for docs and XORP's daemons (default: "
                 "XIPC_XRLS_PATH, or under XORP_ROOT)")
      ->type_name("PATH")
      ->allow_extra_args(false);
  app.add_flag("--json", options.prints_json, "Print JSON, one document a line");
  add_commands(app, draft);
  app.footer("Exit status: 0 success, 1 a call, the finder or a health check failed, 2 bad usage.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw SetupError(usage_problem(app, error));
    return {.exit_status = app.exit(error)};
  }
  if (app.get_subcommands().empty()) {
    if (options.prints_json) throw SetupError("a command is required; try --help");
    std::cerr << app.help();
    return {.exit_status = 2};
  }

  options.wait = parse_duration("-w", draft.wait);
  options.interval = parse_duration("-d", draft.interval);
  options.filter.least_duration = parse_duration("--slower-than", draft.least_duration);
  if (options.interval == Duration::zero()) throw SetupError("-d: the interval must not be zero");
  if (options.command == Command::ping && options.count == 0) options.count = default_pings;
  return options;
}

}  // namespace xipc::tools
