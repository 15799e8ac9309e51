#pragma once

// An atom's label is all that precedes its value: its tag and its name. The short form sends the
// labels of a list of atoms once, side by side, and from then on only the values.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/wire/codec.hh"

namespace xipc {

class Buffer;

/// The labels that a peer has bound to a number.
struct BoundLabels {
  /// Null unless the bytes are whole labels. `room` is as below.
  static std::optional<BoundLabels> of(Bytes bytes, Buffer& room);

  /// `constant` must last for ever, since a match is remembered by its address.
  [[nodiscard]] bool are(Bytes constant) const {
    return constant.data() == last_match || compare_with(constant);
  }
  XIPC_API bool compare_with(Bytes constant) const;

  std::vector<std::uint8_t> bytes{};
  std::uint32_t count = 0;
  /// Where labels and values are joined again, for whoever needs whole atoms.
  Buffer* room = nullptr;
  mutable const std::uint8_t* last_match = nullptr;
};

/// The sizes of what split_atoms() has made.
struct SplitAtoms {
  std::size_t labels_size = 0;
  std::size_t values_size = 0;
};

/// Copies the labels out, and moves the values together at the front of `atoms`. Null if an atom is
/// malformed or the labels do not fit, and `atoms` is then spoilt.
std::optional<SplitAtoms> split_atoms(std::span<std::uint8_t> atoms,
                                      std::span<std::uint8_t> labels);

/// Fills as many bytes as the two have together. From a value that is malformed on, the rest is
/// copied as it is, for ArgsView::check() to name the fault. Returns the end of what it wrote.
XIPC_API std::uint8_t* join_atoms(Bytes labels, Reader values, std::uint8_t* out);

}  // namespace xipc
