#include "adapter/xorp/daemon_options.hh"

#include <fmt/format.h>

#include <filesystem>

#include "adapter/xorp/original.hh"
#include "libxipc/base/environment.hh"
#include "libxipc/transports/ip_endpoint.hh"

namespace xipc::adapter {
namespace {

constexpr const char* module_mark = "XIPC_UNDER_MANAGER";

const bool was_started_by_manager = environment_has(module_mark);
bool handles_stop_signals = false;
bool has_service = false;

/// The library would look beside the file that holds it, which here is one folder too deep.
std::string installed_plugins() {
  Dl_info self{};
  ::dladdr(&handles_stop_signals, &self);
  return std::filesystem::path(self.dli_fname).parent_path().parent_path() / "plugins";
}

void pass_over(const char* variable, std::string_view reason) {
  log_to_xorp(LogLevel::warning, fmt::format("{} is ignored: {}", variable, printable(reason)));
  ::unsetenv(variable);
}

void pass_over_bad_number(const char* variable, std::uint64_t least, std::uint64_t most) {
  try {
    std::ignore = environment_number(variable, least, most);
  } catch (const SetupError& error) {
    pass_over(variable, error.what());
  }
}

}  // namespace

void log_to_xorp(LogLevel level, std::string_view line) {
  const std::string text(line);
  if (xlog_is_running() == 0) {
    fmt::print(stderr, "libxipc: {}\n", text);
  } else if (level == LogLevel::warning) {
    XLOG_WARNING("%s", text.c_str());
  } else {
    XLOG_INFO("%s", text.c_str());
  }
}

void pass_over_bad_numbers() {
  constexpr std::uint64_t longest = 1'000'000'000;
  pass_over_bad_number("XORP_FINDER_SERVER_PORT", 1, std::numeric_limits<std::uint16_t>::max());
  pass_over_bad_number("XORP_FINDER_CONNECT_TIMEOUT_MS", 0, longest);
  pass_over_bad_number("XORP_SENDER_KEEPALIVE_TIME", 0, longest);
  pass_over_bad_number("XORP_LISTENER_KEEPALIVE_TIMEOUT", 0, longest);
}

void pass_over_bad_addresses() {
  constexpr const char* finder = "XORP_FINDER_SERVER_ADDRESS";
  if (const auto text = environment_text(finder)) {
    try {
      FinderAddress address;
      address.assign(*text);
      if (address.path.empty()) look_up_host(address.host).value();
    } catch (const std::runtime_error& error) {
      pass_over(finder, error.what());
    }
  }
  constexpr const char* own = "XORP_FINDER_CLIENT_ADDRESS";
  if (const auto text = environment_text(own)) {
    const auto host = look_up_host(*text);
    if (!host || !IpEndpoint{*host}.is_own()) pass_over(own, "it is no address of this host");
  }
}

RouterOptions options_for(const IPv4& finder_host, std::uint16_t finder_port) {
  pass_over_bad_numbers();
  pass_over_bad_addresses();
  RouterOptions options = RouterOptions::from_environment();
  // Beside a key, only the user's own word allows clear text between hosts.
  if (!environment_text("XORP_PF") && options.key_file.empty()) options.families = stock_family;
  if (!environment_text("XORP_FINDER_SERVER_PORT") && finder_port != 0) {
    options.finder.port = finder_port;
  }
  options.finder.assign(environment_text("XORP_FINDER_SERVER_ADDRESS").value_or(finder_host.str()));
  options.plugin_path += ":" + installed_plugins();
  options.log_sink = log_to_xorp;
  options.limits.waits_for_local_peers = is_running_daemon;
  return options;
}

/// Daemons handle the stop signals in XORP's usual way, but so does call_xrl. VRRP does not.
void note_service(std::string_view class_name) {
  has_service = true;
  handles_stop_signals |= class_name == "vrrp";
}

bool is_running_daemon() { return has_service && handles_stop_signals && xorp_do_run != 0; }

void mark_children_as_modules() { ::setenv(module_mark, "1", 1); }

bool is_module() { return was_started_by_manager; }

}  // namespace xipc::adapter

void setup_dflt_sighandlers() {
  xipc::adapter::handles_stop_signals = true;
  xipc::adapter::original<void()>("_Z22setup_dflt_sighandlersv")();
}
