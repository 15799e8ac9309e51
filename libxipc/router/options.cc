#include "libxipc/router/options.hh"

#include "libxipc/engine/environment.hh"
#include "libxipc/transports/ip_endpoint.hh"

namespace xipc {

FinderAddress FinderAddress::from_environment() {
  FinderAddress address;
  if (const auto port = environment_number("XORP_FINDER_SERVER_PORT", 1, 65535)) {
    address.port = static_cast<std::uint16_t>(*port);
  }
  try {
    if (const auto text = environment_text("XORP_FINDER_SERVER_ADDRESS")) address.assign(*text);
  } catch (const SetupError& error) {
    throw SetupError(std::string("XORP_FINDER_SERVER_ADDRESS: ") + error.what());
  }
  return address;
}

void FinderAddress::assign(std::string_view text) {
  constexpr std::string_view unix_prefix = "unix:";
  if (text.starts_with(unix_prefix)) {
    path = text.substr(unix_prefix.size());
    if (path.empty()) throw SetupError("the finder's address \"unix:\" needs a path");
    return;
  }
  const auto endpoint = IpEndpoint::split(text, {host, port});
  if (!endpoint) throw SetupError("the finder's address " + printable(endpoint.error().note));
  *this = {.host = endpoint->host, .port = endpoint->port};
}

std::string FinderAddress::to_string() const {
  return path.empty() ? IpEndpoint{host, port}.to_string() : "unix:" + path;
}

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
  options.limits = Limits::from_environment();
  options.trace_calls = environment_has("XRLTRACE");
  options.trace_finder = environment_has("FINDERTRACE");
  return options;
}

}  // namespace xipc
