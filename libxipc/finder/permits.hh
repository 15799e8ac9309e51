#pragma once

#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/wire/address.hh"

namespace xipc::finder {

/// The hosts and networks that a finder admits.
struct XIPC_API Permits {
  std::vector<Ipv4> ipv4_hosts{};
  std::vector<Ipv4Net> ipv4_nets{};
  std::vector<Ipv6> ipv6_hosts{};
  std::vector<Ipv6Net> ipv6_nets{};

  /// Takes a numeric IPv4 or IPv6 address.
  Result<void> add_host(std::string_view address);
  /// Takes an IPv4 or IPv6 prefix.
  Result<void> add_net(std::string_view prefix);

  [[nodiscard]] bool admits(std::string_view address) const;
};

}  // namespace xipc::finder
