#include "tools/call_xrl/options.hh"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "libxipc/base/error.hh"
#include "libxipc/version.hh"
#include "tools/common/decimal_option.hh"
#include "tools/common/durations.hh"

namespace xipc::tools {

CallXrlOptions read_call_xrl_options(int argc, char** argv) {
  CallXrlOptions options;
  std::string wait = "1";

  CLI::App app("Calls XRLs, and prints the values that they return.", "call_xrl");
  app.option_defaults()->take_last();
  app.set_version_flag("--version", XIPC_VERSION);
  app.add_option("-F,--finder", options.finder,
                 "The finder: host[:port], tls:host[:port] or unix:PATH");
  app.add_option("-r,--retries", options.pacing.retries,
                 "Retry an unresolved or unanswered call this often, about once a second")
      ->transform(decimal(0, 1'000'000'000));
  app.add_option("-w,--wait", wait,
                 "How long to wait for a reply: seconds, or as in 250ms (default 1; 0 is no limit)")
      ->type_name("TIME");
  app.add_flag("-f,--files", options.reads_files,
               "The inputs are files of XRLs; none, or -, is standard input");
  app.add_flag("-i,--follow", options.follows_input,
               "At the end of standard input, wait for more if it is a named pipe or a file");
  app.add_flag("-E,--preprocess", options.only_preprocesses,
               "Check the files and print their calls, without sending any");
  app.add_option("--window", options.pacing.window, "Keep this many calls in flight (default 1)")
      ->transform(decimal(1, Pacing::widest_window));
  app.add_flag("-k,--keep-going", options.pacing.keeps_going,
               "Go on after a call fails, and at the end say how many did");
  app.add_flag("--json", options.prints_json, "Print one JSON object for each reply");
  app.add_option("input", options.inputs,
                 "[finder://]target/interface/version/method?name:type=value&...")
      ->take_all();
  app.footer(
      "Exit status: 0 success, 1 no finder, 2 refused by the finder, 3 a call failed,\n"
      "255 bad usage, bad syntax, an unresolved name or no answer.\n"
      "The first failure decides it.\n\n"
      "A line of a file, or a call with its continued lines, may hold up to 64 MiB.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() != 0) throw SetupError(std::string(error.what()) + "; try --help");
    return {.exit_status = app.exit(error)};
  }

  options.pacing.wait = parse_duration("-w", wait);
  options.reads_files |=
      options.only_preprocesses || (options.follows_input && options.inputs.empty());
  if (options.inputs.empty() && !options.reads_files) {
    std::cerr << app.help();
    return {.exit_status = exit_status::other_failure};
  }
  if (options.inputs.empty()) options.inputs = {"-"};
  return options;
}

}  // namespace xipc::tools
