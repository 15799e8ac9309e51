// xrl: looks into a running router, for people.

#include <system_error>

#include "tools/common/json.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"

namespace xipc::tools {
namespace {

/// Returns the exit status.
int run(const XrlOptions& options) {
  switch (options.command) {
    case Command::list:
      run_list(options);
      break;
    case Command::describe:
      run_describe(options);
      break;
    case Command::call:
      run_call(options);
      break;
    case Command::watch:
      run_watch(options);
      break;
    case Command::ping:
      run_ping(options);
      break;
    case Command::stats:
      run_stats(options);
      break;
    case Command::top:
      run_top(options);
      break;
    case Command::monitor:
      run_monitor(options);
      break;
    case Command::capture:
      run_capture(options);
      break;
    case Command::health:
      return run_health(options) ? 0 : 1;
    case Command::metrics:
      run_metrics(options);
      break;
    case Command::keygen:
      run_keygen(options);
      break;
    case Command::complete:
      run_complete(options);
      break;
  }
  return 0;
}

/// The message goes to standard error in any case, for whoever watches a script run.
void report(const std::exception& problem, const Error& error, bool prints_json) {
  try {
    if (prints_json)
      write_output(json_line(json::object{{"ok", false}, {"error", to_json(error)}}));
  } catch (const std::system_error& failure) {
    if (failure.what() != error.note) complain("xrl", failure.what());
  }
  complain("xrl", problem.what());
}

int run_and_report(int argc, char** argv) {
  bool prints_json = mentions_json(argc, argv);
  try {
    const XrlOptions options = read_xrl_options(argc, argv);
    if (options.exit_status) return *options.exit_status;
    prints_json = options.prints_json;
    const int status = run(options);
    flush_output();
    return status;
  } catch (const SetupError& problem) {
    report(problem, bad_args(problem.what()), prints_json);
    return 2;
  } catch (const Failure& problem) {
    report(problem, problem.error(), prints_json);
  } catch (const std::exception& problem) {
    report(problem, {ErrorCode::internal_error, problem.what()}, prints_json);
  }
  return 1;
}

}  // namespace
}  // namespace xipc::tools

int main(int argc, char** argv) { return xipc::tools::run_and_report(argc, argv); }
