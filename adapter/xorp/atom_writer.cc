#include "adapter/xorp/atom_writer.hh"

#include "adapter/xorp/list_members.hh"

namespace xipc::adapter {
namespace {

template <typename Ours, typename Theirs>
Ours address_of(const Theirs& address) {
  typename Ours::Octets octets;
  address.copy_out(octets.data());
  return Ours(octets);
}

template <typename Ours, typename Theirs>
Prefix<Ours> prefix_of(const IPNet<Theirs>& net) {
  return {address_of<Ours>(net.masked_addr()), net.prefix_len()};
}

XrlAtomList& list_in(const XrlAtom& atom) { return const_cast<XrlAtomList&>(atom.list()); }

template <typename Visit>
void for_each_member(XrlAtomList& list, Visit visit) {
  auto member = members_of(list).begin();
  for (std::size_t left = size_of(list); left > 0; --left) visit(*member++);
}

std::size_t atom_size(const XrlAtom& atom);

std::size_t value_size(const XrlAtom& atom) {
  std::size_t list_size = 4;
  // clang-format off
  switch (atom.type()) {
    case xrlatom_no_type: return 0;
    case xrlatom_boolean: return 1;
    case xrlatom_int32: case xrlatom_uint32: case xrlatom_ipv4: return 4;
    case xrlatom_int64: case xrlatom_uint64: case xrlatom_fp64: return 8;
    case xrlatom_ipv4net: return Codec<Ipv4Net>::size({});
    case xrlatom_ipv6: return Codec<Ipv6>::size({});
    case xrlatom_ipv6net: return Codec<Ipv6Net>::size({});
    case xrlatom_mac: return Codec<Mac>::size(address_of<Mac>(atom.mac()));
    case xrlatom_text: return Codec<std::string>::size(atom.text());
    case xrlatom_binary: return Codec<Bytes>::size(atom.binary());
    case xrlatom_list: break;
  }
  // clang-format on
  for_each_member(list_in(atom),
                  [&list_size](const XrlAtom& member) { list_size += atom_size(member); });
  return list_size;
}

std::size_t atom_size(const XrlAtom& atom) {
  return label_size(atom.name()) + (atom.has_data() ? value_size(atom) : 0);
}

std::uint8_t* write_atom(std::uint8_t* out, const XrlAtom& atom);

template <typename T>
std::uint8_t* write(std::uint8_t* out, const T& value) {
  return Codec<T>::write(out, value);
}

std::uint8_t* write_value(std::uint8_t* out, const XrlAtom& atom) {
  // clang-format off
  switch (atom.type()) {
    case xrlatom_no_type: return out;
    case xrlatom_boolean: return write(out, atom.boolean());
    case xrlatom_int32: return write(out, atom.int32());
    case xrlatom_uint32: return write(out, atom.uint32());
    case xrlatom_int64: return write(out, atom.int64());
    case xrlatom_uint64: return write(out, atom.uint64());
    case xrlatom_fp64: return write(out, static_cast<double>(atom.fp64()));
    case xrlatom_ipv4: return write(out, address_of<Ipv4>(atom.ipv4()));
    case xrlatom_ipv4net: return write(out, prefix_of<Ipv4>(atom.ipv4net()));
    case xrlatom_ipv6: return write(out, address_of<Ipv6>(atom.ipv6()));
    case xrlatom_ipv6net: return write(out, prefix_of<Ipv6>(atom.ipv6net()));
    case xrlatom_mac: return write(out, address_of<Mac>(atom.mac()));
    case xrlatom_text: return write(out, atom.text());
    case xrlatom_binary: return write(out, atom.binary());
    case xrlatom_list: break;
  }
  // clang-format on
  XrlAtomList& list = list_in(atom);
  out = write(out, static_cast<std::uint32_t>(size_of(list)));
  for_each_member(list, [&out](const XrlAtom& member) { out = write_atom(out, member); });
  return out;
}

std::uint8_t* write_atom(std::uint8_t* out, const XrlAtom& atom) {
  std::uint8_t* const value = store_label(out, static_cast<AtomType>(atom.type()), atom.name());
  if (atom.has_data()) return write_value(value, atom);
  *out ^= tag_has_value;
  return value;
}

void write_args(const void* args, std::uint8_t* out, std::size_t /*size*/) {
  for (const XrlAtom& atom : *static_cast<const XrlArgs*>(args)) out = write_atom(out, atom);
}

}  // namespace

ArgsWriter writer_of(const XrlArgs& args) {
  ArgsWriter writer{.source = &args, .store = write_args};
  for (const XrlAtom& atom : args) {
    ++writer.count;
    writer.size += atom_size(atom);
  }
  return writer;
}

}  // namespace xipc::adapter
