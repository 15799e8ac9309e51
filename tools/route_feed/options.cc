#include "options.hh"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "libxipc/base/number.hh"
#include "libxipc/rib/distance.hh"
#include "libxipc/version.hh"

namespace route_feed {
namespace {

constexpr const char* footer =
    R"(FILE has one route a line, IPv4 or IPv6. The metric is 1 if it is left out:

  # prefix         nexthop      metric
  198.51.100.0/24  192.0.2.1    5
  2001:db8:1::/48  2001:db8::1

Blanks, tabs, commas or semicolons part the fields. A header row may name the
columns (prefix, netmask, nexthop, metric) in any order; others are ignored.
The output of ip route, route -n, netstat -rn, route print and bgpdump -m is read
too, and its routes with no next hop are skipped and counted.
A row that could be read in two ways is bad.
A bad line or a refused route is reported by its number, and the rest go on.
After 100 of them, the others are only counted.

The routes stay until route_feed ends. They are fed again if the RIB restarts or
drops them, and when the link to their next hop comes up. They never go into the
table of a XORP daemon: with --protocol static, the table is static/feed, at the
next free distance.
It exits 0 after SIGTERM, SIGINT or common/0.1/shutdown, 1 on a failure, and 2
for bad usage.)";

std::string refuse_reserved(const std::string& protocol) {
  if (protocol == "fea") return "XORP's RIB exits when a process of the class fea ends";
  // These tables are not interior protocols' tables, so the RIB cannot lend them.
  const bool is_reserved = protocol == "connected" || protocol == "ebgp" || protocol == "ibgp";
  return is_reserved ? "XORP keeps the table " + protocol + " for itself" : "";
}

/// CLI11 by itself would read 010 as eight.
std::uint32_t parse_distance(const std::string& text) {
  const auto distance = xipc::parse_integer<std::uint32_t>(text);
  if (distance && *distance >= 1 && *distance <= xipc::last_distance) return *distance;
  throw CLI::ValidationError(
      "--distance", "write a whole number from 1 to " + std::to_string(xipc::last_distance));
}

}  // namespace

std::optional<int> parse_options(int argc, char** argv, Options& options) {
  CLI::App app("Feeds the routes in a file to XORP's RIB, and holds them there.", "route_feed");
  app.set_version_flag("--version", XIPC_VERSION);
  app.add_option("FILE", options.file, "The routes, or - for standard input")->required();
  app.add_option("-p,--protocol", options.protocol,
                 "The name of the table, and this process's class (default route_feed)")
      ->check(refuse_reserved);
  app.add_option_function<std::string>(
         "-d,--distance",
         [&options](const std::string& text) { options.distance = parse_distance(text); },
         "The administrative distance (default: the protocol's own, else the first free from " +
             std::to_string(xipc::first_default_distance) + ")")
      ->type_name("1-" + std::to_string(xipc::last_distance));
  app.add_option("--rib", options.rib, "The RIB's class (default rib)");
  app.add_option("-F,--finder", options.finder,
                 "The finder: host[:port], tls:host[:port] or unix:PATH");
  app.add_flag("-n,--check", options.check_only,
               "Only print the routes as they were read, and exit 1 if a line is bad");
  app.footer(footer);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return std::nullopt;
}

}  // namespace route_feed
