// xrl: looks into a running router, for people.

#include "tools/common/json.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"

namespace xipc::tools {
namespace {

void run(const XrlOptions& options) {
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
    case Command::complete:
      run_complete(options);
      break;
  }
}

int run_and_report(const XrlOptions& options) {
  try {
    run(options);
  } catch (const Failure& failure) {
    if (options.prints_json) {
      write_output(json_line(json::object{{"ok", false}, {"error", to_json(failure.error())}}));
    }
    throw;
  }
  flush_output();
  return 0;
}

}  // namespace
}  // namespace xipc::tools

int main(int argc, char** argv) try {
  const auto options = xipc::tools::read_xrl_options(argc, argv);
  return options.exit_status ? *options.exit_status : xipc::tools::run_and_report(options);
} catch (const xipc::SetupError& error) {
  xipc::tools::complain("xrl", error.what());
  return 2;
} catch (const std::exception& error) {
  xipc::tools::complain("xrl", error.what());
  return 1;
}
