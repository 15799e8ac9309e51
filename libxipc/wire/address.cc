#include "libxipc/wire/address.hh"

#include <arpa/inet.h>
#include <fmt/format.h>

#include "libxipc/base/number.hh"

namespace xipc {
namespace {

template <std::size_t Size>
constexpr int address_family = Size == 4 ? AF_INET : AF_INET6;

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::string_view capital_hex_digits = "0123456789ABCDEF";
constexpr std::uint8_t no_digit = 0xff;

/// By character. std::from_chars would take a fifth of the time of a call with a MAC address.
constexpr auto digit_values = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(no_digit);
  for (std::uint8_t value = 0; value < 16; ++value) {
    values[hex_digits[value]] = value;
    values[capital_hex_digits[value]] = value;
  }
  return values;
}();

}  // namespace

template <std::size_t Size>
Result<Address<Size>> Address<Size>::parse(std::string_view text) {
  if constexpr (std::is_same_v<Address, Mac>) {
    if (Mac mac; MacText::parse(text, mac)) return mac;
    return bad_args(fmt::format("{} is not a MAC address", excerpt(text)));
  } else {
    Octets octets{};
    if (text.find('\0') == std::string_view::npos &&
        inet_pton(address_family<Size>, std::string(text).c_str(), octets.data()) == 1) {
      return Address(octets);
    }
    return bad_args(fmt::format("{} is not an IPv{} address", excerpt(text), Size == 4 ? 4 : 6));
  }
}

template <std::size_t Size>
std::string Address<Size>::to_string() const {
  if constexpr (std::is_same_v<Address, Mac>) {
    return std::string(MacText(*this).view());
  } else {
    std::array<char, INET6_ADDRSTRLEN> text{};
    return inet_ntop(address_family<Size>, octets_.data(), text.data(), text.size());
  }
}

template <typename A>
Result<Prefix<A>> Prefix<A>::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) {
    return bad_args(fmt::format("{} is not a prefix: it has no /length", excerpt(text)));
  }
  const auto address = A::parse(text.substr(0, slash));
  if (!address) return address.error();
  const auto length = parse_integer<unsigned>(text.substr(slash + 1));
  if (!length || *length > A::bits) {
    return bad_args(fmt::format("{} needs a prefix length from 0 to {}", excerpt(text), A::bits));
  }
  return Prefix(*address, *length);
}

template <typename A>
std::string Prefix<A>::to_string() const {
  return fmt::format("{}/{}", address_.to_string(), length());
}

char* MacText::store(char* out, const Mac& mac) {
  const char* const start = out;
  for (const std::uint8_t octet : Mac::Octets(mac.octets())) {
    if (out != start) *out++ = ':';
    if (octet >= 16) *out++ = hex_digits[octet / 16];
    *out++ = hex_digits[octet % 16];
  }
  return out;
}

bool MacText::parse(std::string_view text, Mac& mac) {
  const Bytes characters = bytes_of(text);
  std::size_t at = 0;
  const auto digit = [&] { return at < text.size() ? digit_values[characters[at]] : no_digit; };
  Mac::Octets octets{};
  for (std::uint8_t& octet : octets) {
    if (at != 0 && (at == text.size() || text[at++] != ':')) return false;
    if (digit() == no_digit) return false;
    octet = digit_values[characters[at++]];
    if (digit() != no_digit) octet = (octet * 16) + digit_values[characters[at++]];
  }
  if (at != text.size()) return false;
  mac = Mac(octets);
  return true;
}

template class Address<4>;
template class Address<6>;
template class Address<16>;
template class Prefix<Ipv4>;
template class Prefix<Ipv6>;

}  // namespace xipc
