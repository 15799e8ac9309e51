#pragma once

// What the sender's and the receiver's command lines have in common.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <optional>
#include <string>

#include "libxipc/router/options.hh"
#include "libxipc/version.hh"

namespace xipc::pair {

/// Adds the shared flags and parses. Returns an exit status if help or an error was printed.
inline std::optional<int> parse_with_common_flags(CLI::App& app, int argc, char** argv,
                                                  RouterOptions& router) {
  std::string finder;
  app.set_version_flag("--version", XIPC_VERSION);
  app.add_option("-F,--finder", finder, "The finder: host[:port], tls:host[:port] or unix:PATH");
  app.add_option("-a", "Tunes XORP's event loop; accepted and ignored");
  app.footer(
      "XORP_PF names what the receiver listens on: x (unix, the default), t (tcp), p (pipe),\n"
      "s (shm), i (inproc, for the sender's -r), a plugin, or a list such as x,t.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 1;
  }
  router = RouterOptions::from_environment();
  if (!finder.empty()) router.finder.assign(finder);
  return std::nullopt;
}

}  // namespace xipc::pair
