#include "libxipc/wire/labels.hh"

#include <algorithm>

#include "libxipc/base/buffer.hh"
#include "libxipc/wire/atom.hh"

namespace xipc {
namespace {

/// Of the label at the front, or 0 if that is cut short.
std::size_t size_of_label(Bytes bytes) {
  if ((bytes[0] & tag_has_name) == 0) return 1;
  if (bytes.size() < 3) return 0;
  const std::size_t size = 3 + std::size_t{load_big_endian<std::uint16_t>(&bytes[1])};
  return size <= bytes.size() ? size : 0;
}

}  // namespace

std::optional<BoundLabels> BoundLabels::of(Bytes bytes, Buffer& room) {
  BoundLabels labels{.bytes = {bytes.begin(), bytes.end()}, .room = &room};
  for (; !bytes.empty(); ++labels.count) {
    const std::size_t size = size_of_label(bytes);
    if (size == 0) return std::nullopt;
    bytes = bytes.subspan(size);
  }
  return labels;
}

bool BoundLabels::compare_with(Bytes constant) const {
  if (!std::ranges::equal(bytes, constant)) return false;
  last_match = constant.data();
  return true;
}

std::optional<SplitAtoms> split_atoms(std::span<std::uint8_t> atoms,
                                      std::span<std::uint8_t> labels) {
  SplitAtoms made;
  for (Reader in = Reader::over(atoms); in.left() != 0;) {
    const Bytes label{in.at, size_of_label({in.at, in.end})};
    if (label.empty() || label.size() > labels.size() - made.labels_size) return std::nullopt;
    store_bytes(&labels[made.labels_size], label);
    made.labels_size += label.size();
    const std::uint8_t* const value = in.at += label.size();
    if (!skip_value_of(label[0], in)) return std::nullopt;
    const auto size = static_cast<std::size_t>(in.at - value);
    std::memmove(&atoms[made.values_size], value, size);
    made.values_size += size;
  }
  return made;
}

std::uint8_t* join_atoms(Bytes labels, Reader values, std::uint8_t* out) {
  while (!labels.empty()) {
    const Bytes label = labels.first(size_of_label(labels));
    labels = labels.subspan(label.size());
    out = store_bytes(out, label);
    Reader after = values;
    if (!skip_value_of(label[0], after)) break;
    out = store_bytes(out, {values.at, after.at});
    values = after;
  }
  return store_bytes(out, {values.at, values.end});
}

PackedArgs PackedArgs::joined() const {
  std::uint8_t* const start = labels->room->prepare(size()).data();
  return {count, {start, join_atoms(labels->bytes, atoms, start), atoms.max_nesting}};
}

}  // namespace xipc
