#include "libxipc/wire/args.hh"

#include <stdexcept>

namespace xipc {

Args& Args::add(const AtomView& atom) {
  const std::size_t tag_position = atoms_.size();
  store_bytes(append(atom.name, atom.type, atom.value.size()), atom.value);
  if (!atom.has_value()) atoms_[tag_position] ^= tag_has_value;
  return *this;
}

std::uint8_t* Args::append(std::string_view name, AtomType type, std::size_t value_size) {
  if (!is_atom_name(name)) {
    throw std::invalid_argument(printable(excerpt(name)) + " cannot be the name of an atom");
  }
  const std::size_t start = atoms_.size();
  atoms_.resize(start + label_size(name) + value_size);
  ++count_;
  return store_label(atoms_.data() + start, type, name);
}

}  // namespace xipc
