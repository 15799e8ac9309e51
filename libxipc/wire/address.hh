#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/base/bytes.hh"
#include "libxipc/base/result.hh"

#if __has_include(<fmt/core.h>)
#include <fmt/core.h>
#endif

namespace xipc {

/// An address in network byte order. Use it as Ipv4, Ipv6 or Mac.
template <std::size_t Size>
class XIPC_API Address {
 public:
  using Octets = std::array<std::uint8_t, Size>;
  static constexpr unsigned bits = Size * 8;

  constexpr Address() = default;
  constexpr explicit Address(const Octets& octets) : octets_(octets) {}

  static Result<Address> parse(std::string_view text);
  [[nodiscard]] std::string to_string() const;
  [[nodiscard]] constexpr const Octets& octets() const { return octets_; }

  /// From host byte order: 0x7f000001 is 127.0.0.1.
  static Address from_integer(std::uint32_t value)
    requires(Size == 4)
  {
    Address address;
    store_big_endian(address.octets_.data(), value);
    return address;
  }

  [[nodiscard]] std::uint32_t to_integer() const
    requires(Size == 4)
  {
    return load_big_endian<std::uint32_t>(octets_.data());
  }

  /// Keeps the first `length` bits.
  [[nodiscard]] constexpr Address masked(unsigned length) const {
    const Octets& mask = masks[std::min(length, bits)];
    Address kept;
    for (std::size_t i = 0; i < Size; ++i) kept.octets_[i] = octets_[i] & mask[i];
    return kept;
  }

  friend constexpr auto operator<=>(const Address&, const Address&) = default;

 private:
  /// By length, so that masking is one wide operation.
  static constexpr std::array<Octets, bits + 1> masks = [] {
    std::array<Octets, bits + 1> table{};
    for (unsigned bit = 0; bit < bits; ++bit) {
      table[bit + 1] = table[bit];
      table[bit + 1][bit / 8] |= 0x80U >> (bit % 8);
    }
    return table;
  }();

  Octets octets_{};
};

using Ipv4 = Address<4>;
using Ipv6 = Address<16>;
using Mac = Address<6>;

/// A network. Its host bits are always zero.
template <typename A>
class XIPC_API Prefix {
 public:
  constexpr Prefix() = default;

  /// Masks host bits off. Throws std::out_of_range if `length` exceeds the address.
  constexpr Prefix(const A& address, unsigned length)
      : address_(address.masked(length)), length_(static_cast<std::uint8_t>(length)) {
    if (length > A::bits) throw std::out_of_range("the prefix is longer than its address");
  }

  static Result<Prefix> parse(std::string_view text);
  [[nodiscard]] std::string to_string() const;

  [[nodiscard]] constexpr const A& address() const { return address_; }
  [[nodiscard]] constexpr unsigned length() const { return length_; }
  [[nodiscard]] constexpr bool contains(const A& address) const {
    return address.masked(length_) == address_;
  }

  friend constexpr auto operator<=>(const Prefix&, const Prefix&) = default;

 private:
  A address_;
  std::uint8_t length_ = 0;
};

using Ipv4Net = Prefix<Ipv4>;
using Ipv6Net = Prefix<Ipv6>;

template <std::size_t Size>
std::ostream& operator<<(std::ostream& out, const Address<Size>& address) {
  return out << address.to_string();
}

template <typename A>
std::ostream& operator<<(std::ostream& out, const Prefix<A>& prefix) {
  return out << prefix.to_string();
}

/// A MAC address as text, which is how it travels, with no allocation.
class XIPC_API MacText {
 public:
  explicit MacText(const Mac& mac) : size_(size_of(mac)) { store(text_.data(), mac); }

  static std::size_t size_of(const Mac& mac) {
    const auto has_two_digits = [](std::uint8_t octet) { return octet >= 16; };
    return 11 + static_cast<std::size_t>(std::ranges::count_if(mac.octets(), has_two_digits));
  }

  /// Writes size_of() characters, and returns the position after them.
  static char* store(char* out, const Mac& mac);
  static bool parse(std::string_view text, Mac& mac);

  [[nodiscard]] std::string_view view() const { return {text_.data(), size_}; }

 private:
  std::array<char, 17> text_{};
  std::size_t size_ = 0;
};

}  // namespace xipc

template <std::size_t Size>
struct std::hash<xipc::Address<Size>> {
  std::size_t operator()(const xipc::Address<Size>& address) const noexcept {
    return std::hash<std::string_view>{}(xipc::text_of(address.octets()));
  }
};

template <typename A>
struct std::hash<xipc::Prefix<A>> {
  std::size_t operator()(const xipc::Prefix<A>& prefix) const noexcept {
    return std::hash<A>{}(prefix.address()) + prefix.length();
  }
};

#if __has_include(<fmt/core.h>)
template <std::size_t Size>
struct fmt::formatter<xipc::Address<Size>> : fmt::formatter<fmt::string_view> {
  auto format(const xipc::Address<Size>& address, auto& context) const {
    return fmt::formatter<fmt::string_view>::format(address.to_string(), context);
  }
};

template <typename A>
struct fmt::formatter<xipc::Prefix<A>> : fmt::formatter<fmt::string_view> {
  auto format(const xipc::Prefix<A>& prefix, auto& context) const {
    return fmt::formatter<fmt::string_view>::format(prefix.to_string(), context);
  }
};
#endif
