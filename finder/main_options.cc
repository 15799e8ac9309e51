#include "finder/main_options.hh"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "libxipc/base/number.hh"
#include "libxipc/transports/ip_endpoint.hh"
#include "libxipc/version.hh"

namespace xipc::finder {
namespace {

void require(const Result<void>& result, const std::string& flag) {
  if (!result) throw SetupError(printable(flag + ": " + result.error().note));
}

void add_address(std::vector<FinderAddress>& addresses, const FinderAddress& address) {
  if (std::ranges::count(addresses, address.to_string(), &FinderAddress::to_string) == 0) {
    addresses.push_back(address);
  }
}

/// A wildcard address covers the others of its family, and could not be bound beside them.
void remove_covered(std::vector<FinderAddress>& addresses) {
  for (const FinderAddress& any : std::vector(addresses)) {
    if (!any.path.empty() || !IpEndpoint{any.host}.is_wildcard()) continue;
    std::erase_if(addresses, [&any](const FinderAddress& other) {
      const bool is_ipv6 = other.host.find(':') != std::string::npos;
      return other.family() == any.family() && other.host != any.host && other.port == any.port &&
             is_ipv6 == (any.host == "::");
    });
  }
}

}  // namespace

CommandLine read_command_line(int argc, char** argv) {
  CommandLine command;
  std::string main_address;
  std::uint16_t port = 0;
  std::vector<std::string> extra_addresses;
  std::vector<std::string> hosts;
  std::vector<std::string> nets;

  CLI::App app("The name service of an XRL router. It runs until SIGTERM or SIGINT.",
               "xorp_finder");
  app.set_version_flag("--version", XIPC_VERSION);
  app.add_option("-p,--port", "TCP port (default 19999)")
      ->type_name("PORT")
      ->each([&port](const std::string& text) {
        // CLI11 by itself would read a leading zero as octal.
        port = parse_integer<std::uint16_t>(text).value_or(0);
        if (port == 0) throw CLI::ValidationError(excerpt(text) + " is not from 1 to 65535");
      });
  app.add_option("-F,--finder", main_address,
                 "Listen here in place of 127.0.0.1: host[:port], tls:host[:port], or unix:PATH to "
                 "open no port");
  app.add_option("-i,--interface", extra_addresses, "Listen here too, in any of those forms");
  app.add_option("-a,--allow-host", hosts, "Admit this host, beside this machine's own addresses");
  app.add_option("-n,--allow-net", nets, "Admit this network, such as 192.0.2.0/24");
  app.add_flag("-v,--verbose", command.verbose, "Log every message, as FINDERTRACE does");
  app.footer(
      "XORP_FINDER_SERVER_ADDRESS and XORP_FINDER_SERVER_PORT give the defaults, "
      "XIPC_FINDER_LISTEN more addresses, and XIPC_KEY_FILE the key for tls.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return {.exit_status = app.exit(error) == 0 ? 0 : 1};
  }

  ServerOptions& server = command.server = ServerOptions::from_environment();
  server.awaits_addresses = true;
  server.trace |= command.verbose;
  FinderAddress& first = server.addresses.front();
  if (port != 0) first = {.host = first.host, .port = port, .is_tls = first.is_tls};
  if (!main_address.empty()) first.assign(main_address);
  for (const std::string& text : extra_addresses) {
    FinderAddress extra{.port = server.addresses.front().port};
    extra.assign(text);
    add_address(server.addresses, extra);
  }
  remove_covered(server.addresses);

  for (const std::string& host : hosts) {
    const auto address = look_up_host(host);
    require(address ? server.permits.add_host(without_zone(*address)) : address.error(), "-a");
  }
  for (const std::string& net : nets) require(server.permits.add_net(net), "-n");
  return command;
}

}  // namespace xipc::finder
