// call_xrl: makes the calls on its command line or in files, for scripts.

#include "tools/call_xrl/run.hh"
#include "tools/common/output.hh"

int main(int argc, char** argv) try {
  const auto options = xipc::tools::read_call_xrl_options(argc, argv);
  return options.exit_status ? *options.exit_status : xipc::tools::run_call_xrl(options);
} catch (const std::exception& error) {
  xipc::tools::complain("call_xrl", error.what());
  return xipc::tools::exit_status::other_failure;
}
