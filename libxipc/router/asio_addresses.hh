#pragma once

#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>

#include "libxipc/wire/address.hh"

namespace xipc {

inline boost::asio::ip::address_v4 to_asio(const Ipv4& address) {
  return boost::asio::ip::address_v4(address.octets());
}
inline boost::asio::ip::address_v6 to_asio(const Ipv6& address) {
  return boost::asio::ip::address_v6(address.octets());
}
inline boost::asio::ip::network_v4 to_asio(const Ipv4Net& prefix) {
  return {to_asio(prefix.address()), static_cast<unsigned short>(prefix.length())};
}
inline boost::asio::ip::network_v6 to_asio(const Ipv6Net& prefix) {
  return {to_asio(prefix.address()), static_cast<unsigned short>(prefix.length())};
}

inline Ipv4 from_asio(const boost::asio::ip::address_v4& address) {
  return Ipv4(address.to_bytes());
}
/// The scope is left behind, as XRLs have no place for it.
inline Ipv6 from_asio(const boost::asio::ip::address_v6& address) {
  return Ipv6(address.to_bytes());
}
inline Ipv4Net from_asio(const boost::asio::ip::network_v4& network) {
  return {from_asio(network.address()), network.prefix_length()};
}
inline Ipv6Net from_asio(const boost::asio::ip::network_v6& network) {
  return {from_asio(network.address()), network.prefix_length()};
}

}  // namespace xipc
