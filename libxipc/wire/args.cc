#include "libxipc/wire/args.hh"

#include <algorithm>
#include <stdexcept>

namespace xipc {

Args& Args::add(const AtomView& atom) {
  const std::size_t tag_position = atoms_.size();
  const Room room = append(atom.name, atom.type, atom.value.size());
  store_bytes(room.for_value, atom.value);
  if (!atom.has_value()) atoms_[tag_position] ^= tag_has_value;
  return *this;
}

Args::Room Args::append(std::string_view name, AtomType type, std::size_t value_size) {
  if (!is_atom_name(name)) {
    throw std::invalid_argument(printable(excerpt(name)) + " cannot be the name of an atom");
  }
  const std::size_t start = atoms_.size();
  const std::size_t size = start + label_size(name) + value_size;
  std::vector<std::uint8_t> outgrown;
  if (size > atoms_.capacity()) {
    outgrown.reserve(std::max(size, 2 * start));
    outgrown.assign(atoms_.begin(), atoms_.end());
    atoms_.swap(outgrown);
  }
  atoms_.resize(size);
  ++count_;
  return {store_label(atoms_.data() + start, type, name), std::move(outgrown)};
}

}  // namespace xipc
