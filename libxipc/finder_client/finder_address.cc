#include "libxipc/finder_client/finder_address.hh"

#include "libxipc/base/environment.hh"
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
  constexpr std::string_view tls_prefix = "tls:";
  const bool names_tls = text.starts_with(tls_prefix);
  if (names_tls) text.remove_prefix(tls_prefix.size());
  const bool is_only_port = text.starts_with(':') && text.rfind(':') == 0;
  const auto endpoint = IpEndpoint::split(text, {host, port});
  if (!endpoint) throw SetupError("the finder's address " + printable(endpoint.error().note));
  *this = {.host = endpoint->host,
           .port = endpoint->port,
           .is_tls = names_tls || (is_tls && is_only_port)};
}

std::string_view FinderAddress::family() const {
  if (!path.empty()) return "unix";
  return is_tls ? "tls" : "stcp";
}

std::string FinderAddress::to_string() const {
  if (!path.empty()) return "unix:" + path;
  return (is_tls ? "tls:" : "") + IpEndpoint{host, port}.to_string();
}

}  // namespace xipc
