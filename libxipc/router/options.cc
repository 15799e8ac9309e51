#include "libxipc/router/options.hh"

#include "libxipc/base/environment.hh"

namespace xipc {

RouterOptions RouterOptions::from_environment() {
  RouterOptions options;
  options.families = environment_text("XORP_PF").value_or(options.families);
  options.plugin_path = environment_text("XIPC_PLUGIN_PATH").value_or("");
  options.runtime_dir = environment_text("XIPC_RUNTIME_DIR")
                            .value_or(environment_text("TMPDIR").value_or(options.runtime_dir));
  options.listen_address = environment_text("XORP_FINDER_CLIENT_ADDRESS").value_or("");
  options.finder = FinderAddress::from_environment();
  if (const auto timeout = environment_number("XORP_FINDER_CONNECT_TIMEOUT_MS", 0, 1'000'000'000)) {
    options.finder_connect_timeout = std::chrono::milliseconds(*timeout);
  }
  if (const auto spin = environment_number("XIPC_SPIN_US", 0, 1'000'000)) {
    options.spin_limit = std::chrono::microseconds(*spin);
  }
  options.admit = environment_text("XIPC_ADMIT").value_or("");
  options.key_file = environment_text("XIPC_KEY_FILE").value_or("");
  options.limits = Limits::from_environment();
  options.trace_calls = environment_has("XRLTRACE");
  options.trace_finder = environment_has("FINDERTRACE");
  return options;
}

}  // namespace xipc
