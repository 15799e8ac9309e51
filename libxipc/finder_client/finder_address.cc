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
  const auto endpoint = IpEndpoint::split(text, {host, port});
  if (!endpoint) throw SetupError("the finder's address " + printable(endpoint.error().note));
  *this = {.host = endpoint->host, .port = endpoint->port};
}

std::string FinderAddress::to_string() const {
  return path.empty() ? IpEndpoint{host, port}.to_string() : "unix:" + path;
}

}  // namespace xipc
