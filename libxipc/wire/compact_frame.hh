#pragma once

// A shorter frame, which passes only between two of our own ends: 8 bytes and then the atoms. A
// compact request calls the XRL of the last full request, and a compact response is a success. Full
// frames may come between them at any time, and carry whatever does not fit.

#include <cstdint>

#include "libxipc/wire/args.hh"
#include "libxipc/wire/frame.hh"

namespace xipc {

struct CompactHeader {
  static constexpr std::size_t size = 8;
  /// A target remembers no XRL that is longer.
  static constexpr std::size_t longest_xrl = 1024;

  /// The first byte, which in a full frame is `S`.
  enum class Marker : std::uint8_t { request = 0xC1, response = 0xC2 };

  Marker marker;
  std::uint8_t atom_count;
  std::uint16_t atoms_size;
  std::uint32_t seqno;

  static bool starts(const std::uint8_t* in, Marker marker) { return Marker{*in} == marker; }
  static bool fits(const ArgsWriter& args) { return args.count <= 0xFF && args.size <= 0xFFFF; }

  /// Reads `size` bytes.
  static CompactHeader load(const std::uint8_t* in) {
    return {Marker{in[0]}, in[1], load_big_endian<std::uint16_t>(in + 2),
            load_big_endian<std::uint32_t>(in + 4)};
  }

  /// Writes a whole frame, of `size` + `args.size` bytes. Requires fits().
  static void store_frame(std::uint8_t* out, Marker marker, std::uint32_t seqno,
                          const ArgsWriter& args) {
    const std::uint64_t front =
        (std::uint64_t{static_cast<std::uint8_t>(marker)} << 24) | (args.count << 16) | args.size;
    args.write_to(store_big_endian(out, (front << 32) | seqno));
  }

  [[nodiscard]] std::size_t frame_size() const { return size + atoms_size; }

  /// Those of the whole frame at `in`. They are not checked.
  [[nodiscard]] PackedArgs atoms(const std::uint8_t* in, unsigned max_nesting) const {
    return {atom_count, Reader::over({in + size, atoms_size}, max_nesting)};
  }
};

/// Shows `visit` the header of each full frame that a caller has sent, as far as they are whole.
template <typename Visit>
void for_each_full_frame(Bytes input, Visit visit) {
  while (input.size() >= CompactHeader::size) {
    FrameHeader header;
    const bool is_compact = CompactHeader::starts(input.data(), CompactHeader::Marker::request);
    if (!is_compact && (input.size() < FrameHeader::size || !header.load(input.data()))) return;
    const std::uint64_t size =
        is_compact ? CompactHeader::load(input.data()).frame_size() : header.frame_size();
    if (size > input.size()) return;
    if (!is_compact) visit(header);
    input = input.subspan(size);
  }
}

}  // namespace xipc
