#pragma once

// How each C++ type travels as the value of an atom. Codec<T> has:
//
//   type                the atom type
//   size(value)         the bytes that write() will use
//   write(out, value)   returns the position after the value
//   read(in, value)     false if the bytes are not such a value; views borrow from `in`

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/base/bytes.hh"
#include "libxipc/wire/address.hh"

namespace xipc {

enum class AtomType : std::uint8_t {
  none,
  i32,
  u32,
  ipv4,
  ipv4net,
  ipv6,
  ipv6net,
  mac,
  txt,
  list,
  boolean,
  binary,
  i64,
  u64,
  fp64,
};

/// The type's name in XRLs, such as "ipv4net" or "bool".
XIPC_API std::string_view type_name(AtomType type);

/// Takes any letter case.
XIPC_API std::optional<AtomType> parse_atom_type(std::string_view name);

inline constexpr unsigned default_max_nesting = 16;

/// A position in bytes that nobody has checked yet.
struct Reader {
  const std::uint8_t* at = nullptr;
  const std::uint8_t* end = nullptr;
  /// How many more lists may open inside each other.
  unsigned max_nesting = default_max_nesting;

  static Reader over(Bytes bytes, unsigned max_nesting = default_max_nesting) {
    return {bytes.data(), bytes.data() + bytes.size(), max_nesting};
  }

  [[nodiscard]] std::size_t left() const { return static_cast<std::size_t>(end - at); }
};

template <typename T>
struct Codec;

template <typename T>
concept AtomValue = requires { Codec<T>::type; };

namespace detail {

/// A number that travels as the big-endian bits of `Wire`.
template <typename T, AtomType Type, typename Wire = T>
struct NumberCodec {
  static constexpr AtomType type = Type;
  static constexpr std::size_t size(T /*value*/) { return sizeof(Wire); }
  static std::uint8_t* write(std::uint8_t* out, T value) {
    return store_big_endian(out, std::bit_cast<Wire>(value));
  }
  static bool read(Reader& in, T& value) {
    if (in.left() < sizeof(Wire)) return false;
    const auto wire = load_big_endian<Wire>(in.at);
    if constexpr (std::is_same_v<T, bool>) {
      value = wire != 0;
    } else {
      value = std::bit_cast<T>(wire);
    }
    in.at += sizeof(Wire);
    return true;
  }
};

template <typename A, AtomType Type>
struct AddressCodec {
  static constexpr AtomType type = Type;
  static constexpr std::size_t size(const A& /*value*/) { return A::bits / 8; }
  static std::uint8_t* write(std::uint8_t* out, const A& value) {
    return store_bytes(out, value.octets());
  }
  static bool read(Reader& in, A& value) {
    typename A::Octets octets;
    if (in.left() < octets.size()) return false;
    std::memcpy(octets.data(), in.at, octets.size());
    in.at += octets.size();
    value = A(octets);
    return true;
  }
};

template <typename A, AtomType Type>
struct PrefixCodec {
  static constexpr AtomType type = Type;
  static constexpr std::size_t size(const Prefix<A>& /*value*/) { return (A::bits / 8) + 1; }
  static std::uint8_t* write(std::uint8_t* out, const Prefix<A>& value) {
    return store_big_endian(Codec<A>::write(out, value.address()),
                            static_cast<std::uint8_t>(value.length()));
  }
  [[gnu::always_inline]] static bool read(Reader& in, Prefix<A>& value) {
    A address;
    if (!Codec<A>::read(in, address) || in.left() == 0 || *in.at > A::bits) return false;
    value = Prefix<A>(address, *in.at++);
    return true;
  }
};

/// A length and that many bytes, as a view or as an owned container.
template <typename T, AtomType Type>
struct StringCodec {
  static constexpr AtomType type = Type;
  static std::size_t size(const T& value) { return 4 + value.size(); }
  static std::uint8_t* write(std::uint8_t* out, const T& value) {
    out = store_big_endian(out, static_cast<std::uint32_t>(value.size()));
    return store_bytes(out, {reinterpret_cast<const std::uint8_t*>(value.data()), value.size()});
  }
  static bool read(Reader& in, T& value) {
    if (in.left() < 4) return false;
    const auto length = load_big_endian<std::uint32_t>(in.at);
    if (in.left() - 4 < length) return false;
    const auto* first = reinterpret_cast<const typename T::value_type*>(in.at + 4);
    value = T(first, first + length);
    in.at += 4 + std::size_t{length};
    return true;
  }
};

}  // namespace detail

// clang-format off
template <> struct Codec<std::int32_t> : detail::NumberCodec<std::int32_t, AtomType::i32> {};
template <> struct Codec<std::uint32_t> : detail::NumberCodec<std::uint32_t, AtomType::u32> {};
template <> struct Codec<std::int64_t> : detail::NumberCodec<std::int64_t, AtomType::i64> {};
template <> struct Codec<std::uint64_t> : detail::NumberCodec<std::uint64_t, AtomType::u64> {};
template <> struct Codec<double> : detail::NumberCodec<double, AtomType::fp64, std::uint64_t> {};
template <> struct Codec<bool> : detail::NumberCodec<bool, AtomType::boolean, std::uint8_t> {};
template <> struct Codec<Ipv4> : detail::AddressCodec<Ipv4, AtomType::ipv4> {};
template <> struct Codec<Ipv6> : detail::AddressCodec<Ipv6, AtomType::ipv6> {};
template <> struct Codec<Ipv4Net> : detail::PrefixCodec<Ipv4, AtomType::ipv4net> {};
template <> struct Codec<Ipv6Net> : detail::PrefixCodec<Ipv6, AtomType::ipv6net> {};
template <> struct Codec<std::string_view> : detail::StringCodec<std::string_view, AtomType::txt> {};
template <> struct Codec<std::string> : detail::StringCodec<std::string, AtomType::txt> {};
template <> struct Codec<Bytes> : detail::StringCodec<Bytes, AtomType::binary> {};
template <> struct Codec<std::vector<std::uint8_t>>
    : detail::StringCodec<std::vector<std::uint8_t>, AtomType::binary> {};
// clang-format on

template <>
struct Codec<Mac> {
  using Text = Codec<std::string_view>;
  static constexpr AtomType type = AtomType::mac;
  static std::size_t size(const Mac& value) { return 4 + MacText::size_of(value); }
  static std::uint8_t* write(std::uint8_t* out, const Mac& value) {
    out = store_big_endian(out, static_cast<std::uint32_t>(MacText::size_of(value)));
    return reinterpret_cast<std::uint8_t*>(MacText::store(reinterpret_cast<char*>(out), value));
  }
  static bool read(Reader& in, Mac& value) {
    std::string_view text;
    return Text::read(in, text) && MacText::parse(text, value);
  }
};

// An atom is a tag byte, then its name if it has one, then its value if it has one.

inline constexpr std::uint8_t tag_has_name = 0x80;
inline constexpr std::uint8_t tag_has_value = 0x40;
inline constexpr std::uint8_t tag_type_mask = 0x3f;

constexpr std::uint8_t atom_tag(AtomType type, bool named) {
  return static_cast<std::uint8_t>(type) | tag_has_value | (named ? tag_has_name : 0);
}

constexpr std::size_t label_size(std::string_view name) {
  return name.empty() ? 1 : 3 + name.size();
}

/// Writes all that precedes an atom's value.
inline std::uint8_t* store_label(std::uint8_t* out, AtomType type, std::string_view name) {
  *out++ = atom_tag(type, !name.empty());
  if (name.empty()) return out;
  return store_bytes(store_big_endian(out, static_cast<std::uint16_t>(name.size())),
                     bytes_of(name));
}

}  // namespace xipc
