#pragma once

#include <boost/endian/conversion.hpp>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace xipc {

/// Borrowed bytes: the view type of a `binary` atom.
using Bytes = std::span<const std::uint8_t>;

inline Bytes bytes_of(std::string_view text) {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <std::integral T>
T load_big_endian(const std::uint8_t* in) {
  return boost::endian::endian_load<T, sizeof(T), boost::endian::order::big>(in);
}

/// Like every `store_` function, returns the position after what it wrote.
template <std::integral T>
std::uint8_t* store_big_endian(std::uint8_t* out, T value) {
  boost::endian::endian_store<T, sizeof(T), boost::endian::order::big>(out, value);
  return out + sizeof(T);
}

inline std::uint8_t* store_bytes(std::uint8_t* out, Bytes bytes) {
  // An empty span may hold a null pointer, which memcpy must not get.
  if (!bytes.empty()) std::memcpy(out, bytes.data(), bytes.size());
  return out + bytes.size();
}

}  // namespace xipc
