#include "libxipc/transports/ip_endpoint.hh"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "libxipc/base/number.hh"
#include "libxipc/base/split.hh"
#include "libxipc/wire/address.hh"

namespace xipc {
namespace {

Result<SocketAddress> first_address(const IpEndpoint& endpoint, int flags) {
  addrinfo hints{};
  hints.ai_flags = flags | AI_NUMERICSERV;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const int error =
      ::getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &found);
  if (error != 0) {
    return transport_failed(
        fmt::format("{} is not an address: {}", excerpt(endpoint.host), ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(found, &::freeaddrinfo);

  // XORP speaks only IPv4, so that is what a name with both should mean.
  const addrinfo* chosen = found;
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = found;
  SocketAddress address{.size = chosen->ai_addrlen};
  std::memcpy(&address.storage, chosen->ai_addr, chosen->ai_addrlen);
  return address;
}

template <typename A, typename Raw>
std::string text_of_raw(const Raw& raw) {
  return A(std::bit_cast<typename A::Octets>(raw)).to_string();
}

std::string zone_suffix(std::uint32_t interface) {
  if (interface == 0) return {};
  std::array<char, IF_NAMESIZE> name{};
  if (::if_indextoname(interface, name.data()) == nullptr) return fmt::format("%{}", interface);
  return fmt::format("%{}", name.data());
}

IpEndpoint endpoint_of(const sockaddr* address) {
  if (address->sa_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(address);
    return {text_of_raw<Ipv4>(v4->sin_addr), ntohs(v4->sin_port)};
  }
  const auto* v6 = reinterpret_cast<const sockaddr_in6*>(address);
  if (IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr)) {
    return {text_of_raw<Ipv4>(v6->sin6_addr.s6_addr32[3]), ntohs(v6->sin6_port)};
  }
  return {text_of_raw<Ipv6>(v6->sin6_addr) + zone_suffix(v6->sin6_scope_id), ntohs(v6->sin6_port)};
}

}  // namespace

Result<IpEndpoint> IpEndpoint::split(std::string_view text, const IpEndpoint& defaults) {
  IpEndpoint endpoint = defaults;
  std::string_view host = text;
  const std::size_t colon = text.rfind(':');
  if (colon != std::string_view::npos &&
      (text.find(':') == colon || text.substr(0, colon).ends_with(']'))) {
    host = text.substr(0, colon);
    const auto port = parse_integer<std::uint16_t>(text.substr(colon + 1));
    if (!port || *port == 0) {
      return bad_args(fmt::format("{} needs a port from 1 to 65535", excerpt(text)));
    }
    endpoint.port = *port;
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!host.empty()) endpoint.host = host;
  return endpoint;
}

IpEndpoint IpEndpoint::of(const SocketAddress& address) { return endpoint_of(address.get()); }

Result<SocketAddress> IpEndpoint::to_socket_address() const {
  return first_address(*this, AI_NUMERICHOST);
}

std::string IpEndpoint::to_string() const {
  if (host.find(':') == std::string::npos) return fmt::format("{}:{}", host, port);
  return fmt::format("[{}]:{}", host, port);
}

bool IpEndpoint::is_loopback() const { return host.starts_with("127.") || host == "::1"; }

bool IpEndpoint::is_own() const {
  return is_loopback() || std::ranges::count(own_addresses(), without_zone(host)) != 0;
}

bool IpEndpoint::needs_zone() const {
  in6_addr address{};
  return ::inet_pton(AF_INET6, host.c_str(), &address) == 1 && IN6_IS_ADDR_LINKLOCAL(&address);
}

std::string zone_of(std::string_view host) {
  take_until(host, '%');
  return std::string(host);
}

std::string without_zone(std::string_view host) { return std::string(take_until(host, '%')); }

Result<std::string> look_up_host(const std::string& name) {
  // The resolver would take 19999 for 0.0.78.31, and 010.0.0.1 for 8.0.0.1.
  if (in_addr legacy{}; ::inet_aton(name.c_str(), &legacy) != 0 && !Ipv4::parse(name)) {
    return transport_failed(excerpt(name) +
                            " is not an address: write four decimal numbers with no leading zeros");
  }
  const auto address = first_address({.host = name}, 0);
  if (!address) return address.error();
  return IpEndpoint::of(*address).host;
}

Result<std::string> local_address_toward(const IpEndpoint& peer) {
  const auto address = peer.to_socket_address();
  if (!address) return address.error();
  const Descriptor probe(::socket(address->storage.ss_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  SocketAddress local;
  if (!probe || ::connect(probe.get(), address->get(), address->size) != 0 ||
      ::getsockname(probe.get(), local.get(), &local.size) != 0) {
    return system_failure("no address of this host reaches " + peer.host, errno);
  }
  return IpEndpoint::of(local).host;
}

std::vector<std::string> own_addresses() {
  std::vector<std::string> addresses;
  ifaddrs* interfaces = nullptr;
  if (::getifaddrs(&interfaces) != 0) return addresses;
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner(interfaces, &::freeifaddrs);
  for (const ifaddrs* entry = interfaces; entry != nullptr; entry = entry->ifa_next) {
    const sockaddr* address = entry->ifa_addr;
    if (address != nullptr && (address->sa_family == AF_INET || address->sa_family == AF_INET6)) {
      addresses.push_back(without_zone(endpoint_of(address).host));
    }
  }
  return addresses;
}

}  // namespace xipc
