#pragma once

// The short form, which passes only between two of our own ends.
//
// A frame of the kind `bind` gives a small number a meaning for the rest of the connection: the
// labels of some atoms and, from a caller, the XRL that they go to. A short frame is then 8 bytes
// and the bare values. Each direction has its own numbers, and may bind one again at any time. Full
// frames may come between, with failures and whatever does not fit.

#include <cstdint>

#include "libxipc/wire/frame.hh"

namespace xipc {

/// Numbers start at 1. In a response, 0 stands for no values.
inline constexpr std::size_t most_bindings = 255;
/// The XRL and the labels together.
inline constexpr std::size_t largest_binding = 1024;

struct ShortHeader {
  static constexpr std::size_t size = 8;
  static constexpr std::size_t most_values_size = 0xFFFF;

  /// The first byte, which in a full frame is `S`. A short response is a success.
  enum class Marker : std::uint8_t { request = 0xC1, response = 0xC2 };

  Marker marker;
  std::uint8_t number;
  std::uint16_t values_size;
  std::uint32_t seqno;

  static bool starts(const std::uint8_t* in, Marker marker) { return Marker{*in} == marker; }

  /// Reads `size` bytes.
  static ShortHeader load(const std::uint8_t* in) {
    return {Marker{in[0]}, in[1], load_big_endian<std::uint16_t>(in + 2),
            load_big_endian<std::uint32_t>(in + 4)};
  }

  std::uint8_t* store(std::uint8_t* out) const {
    const std::uint64_t front = (std::uint64_t{static_cast<std::uint8_t>(marker)} << 24) |
                                (std::uint64_t{number} << 16) | values_size;
    return store_big_endian(out, (front << 32) | seqno);
  }

  [[nodiscard]] std::size_t frame_size() const { return size + values_size; }

  /// Those of the whole frame at `in`. They are not checked.
  [[nodiscard]] PackedArgs values(const std::uint8_t* in, const BoundLabels& labels,
                                  unsigned max_nesting) const {
    return {labels.count, Reader::over({in + size, values_size}, max_nesting), &labels};
  }
};

/// Shows `visit` the header of each full frame that a caller has sent, as far as they are whole.
template <typename Visit>
void for_each_full_frame(Bytes input, Visit visit) {
  while (input.size() >= ShortHeader::size) {
    FrameHeader header;
    const bool is_short = ShortHeader::starts(input.data(), ShortHeader::Marker::request);
    if (!is_short && (input.size() < FrameHeader::size || !header.load(input.data()))) return;
    const std::uint64_t size =
        is_short ? ShortHeader::load(input.data()).frame_size() : header.frame_size();
    if (size > input.size()) return;
    if (!is_short) visit(header);
    input = input.subspan(size);
  }
}

}  // namespace xipc
