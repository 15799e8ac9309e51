#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"

namespace xipc {

/// Where a finder listens.
struct XIPC_API FinderAddress {
  /// A numeric address, or a name, which is looked up once when the router is made.
  std::string host = "127.0.0.1";
  std::uint16_t port = 19999;
  /// If set, a UNIX socket, in place of the host and the port.
  std::string path{};
  /// Whether the host and the port speak TLS, which needs a key file.
  bool is_tls = false;

  /// Reads XORP_FINDER_SERVER_ADDRESS and XORP_FINDER_SERVER_PORT. Throws SetupError.
  static FinderAddress from_environment();

  /// Applies a `-F` flag: `host`, `host:port`, `:port` or `[v6]:port`, perhaps after `tls:`; or
  /// `unix:PATH`. What it leaves out stays as it is. Throws SetupError.
  void assign(std::string_view text);

  /// The family that reaches it: unix, stcp or tls.
  [[nodiscard]] std::string_view family() const;

  [[nodiscard]] std::string to_string() const;
};

}  // namespace xipc
