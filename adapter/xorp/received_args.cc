#include "adapter/xorp/received_args.hh"

#include "adapter/xorp/list_members.hh"

namespace xipc::adapter {
namespace {

/// An atom that owns a value of that type, which can then be overwritten in place.
XrlAtom blank_atom(const char* name, XrlAtomType type) {
  // clang-format off
  switch (type) {
    case xrlatom_boolean: return {name, false};
    case xrlatom_int32: return {name, std::int32_t{}};
    case xrlatom_uint32: return {name, std::uint32_t{}};
    case xrlatom_int64: return {name, std::int64_t{}};
    case xrlatom_uint64: return {name, std::uint64_t{}};
    case xrlatom_fp64: return {name, fp64_t{}};
    case xrlatom_ipv4: return {name, IPv4()};
    case xrlatom_ipv4net: return {name, IPv4Net()};
    case xrlatom_ipv6: return {name, IPv6()};
    case xrlatom_ipv6net: return {name, IPv6Net()};
    case xrlatom_mac: return {name, ::Mac()};
    case xrlatom_text: return {name, std::string()};
    case xrlatom_binary: return {name, std::vector<std::uint8_t>()};
    default: return {name, XrlAtomList()};
  }
  // clang-format on
}

// What each of our values becomes.
// clang-format off
template <typename T> void assign(T& to, T from) { to = from; }
void assign(IPv4& to, const Ipv4& from) { to.copy_in(from.octets().data()); }
void assign(IPv6& to, const Ipv6& from) { to.copy_in(from.octets().data()); }
void assign(::Mac& to, const Mac& from) { to.copy_in(from.octets().data()); }
void assign(std::string& to, std::string_view from) { to = from; }
void assign(std::vector<std::uint8_t>& to, Bytes from) { to.assign(from.begin(), from.end()); }
// clang-format on

template <typename Theirs, typename Ours>
void assign(IPNet<Theirs>& to, const Prefix<Ours>& from) {
  to = IPNet<Theirs>(Theirs(from.address().octets().data()), from.length());
}

class AtomReader {
 public:
  explicit AtomReader(const PackedArgs& packed)
      : in_(packed.atoms),
        bound_(packed.labels != nullptr ? Reader::over(packed.labels->bytes) : Reader()) {}

  /// The labels of the outermost atoms may have come apart from their values.
  template <typename Atoms>
  bool read_args(Atoms& atoms, std::uint32_t count) {
    return read_all(atoms, count, bound_.at != nullptr ? bound_ : in_) && in_.left() == 0;
  }

 private:
  /// An atom takes a hundred bytes, so room is made for those that come, and not for the count.
  template <typename Atoms>
  bool read_all(Atoms& atoms, std::uint32_t count, Reader& labels) {
    if (atoms.size() > count) atoms.resize(count);
    for (XrlAtom& atom : atoms) {
      if (!read(atom, labels)) return false;
    }
    while (atoms.size() < count) {
      if (!read(atoms.emplace_back(), labels)) return false;
    }
    return true;
  }

  bool read(XrlAtom& atom, Reader& labels) {
    if (labels.left() == 0) return false;
    const std::uint8_t tag = *labels.at++;
    const auto type = static_cast<XrlAtomType>(std::min<int>(tag & tag_type_mask, 15));
    const bool has_value = (tag & tag_has_value) != 0;
    std::string_view name;
    if ((tag & tag_has_name) != 0 && !read_name(labels, name)) return false;
    if (type < xrlatom_start || type > xrlatom_end) return false;

    if (type != atom.type() || has_value != atom.has_data() || name != atom.name()) [[unlikely]] {
      if (!is_atom_name(name)) return false;
      const std::string owned(name);
      atom = has_value ? blank_atom(owned.c_str(), type) : XrlAtom(owned, type);
    }
    return !has_value || read_value(atom);
  }

  static bool read_name(Reader& in, std::string_view& name) {
    if (in.left() < 2) return false;
    const auto length = load_big_endian<std::uint16_t>(in.at);
    if (in.left() - 2 < length) return false;
    name = text_of({in.at + 2, length});
    in.at += 2 + length;
    return true;
  }

  /// An atom gives out its value only as a constant, but the atom itself is ours to change.
  template <typename Ours, typename Theirs>
  bool read_as(const Theirs& into) {
    Ours value{};
    if (!Codec<Ours>::read(in_, value)) return false;
    assign(const_cast<Theirs&>(into), value);
    return true;
  }

  bool read_value(XrlAtom& atom) {
    // clang-format off
    switch (atom.type()) {
      case xrlatom_boolean: return read_as<bool>(atom.boolean());
      case xrlatom_int32: return read_as<std::int32_t>(atom.int32());
      case xrlatom_uint32: return read_as<std::uint32_t>(atom.uint32());
      case xrlatom_int64: return read_as<std::int64_t>(atom.int64());
      case xrlatom_uint64: return read_as<std::uint64_t>(atom.uint64());
      case xrlatom_fp64: return read_as<double>(atom.fp64());
      case xrlatom_ipv4: return read_as<Ipv4>(atom.ipv4());
      case xrlatom_ipv4net: return read_as<Ipv4Net>(atom.ipv4net());
      case xrlatom_ipv6: return read_as<Ipv6>(atom.ipv6());
      case xrlatom_ipv6net: return read_as<Ipv6Net>(atom.ipv6net());
      case xrlatom_mac: return read_as<Mac>(atom.mac());
      case xrlatom_text: return read_as<std::string_view>(atom.text());
      case xrlatom_binary: return read_as<Bytes>(atom.binary());
      default: return read_list(const_cast<XrlAtomList&>(atom.list()));
    }
    // clang-format on
  }

  bool read_list(XrlAtomList& list) {
    std::uint32_t count = 0;
    if (in_.max_nesting == 0 || !Codec<std::uint32_t>::read(in_, count)) return false;
    std::list<XrlAtom>& members = members_of(list);
    --in_.max_nesting;
    const bool is_whole = read_all(members, count, in_);
    ++in_.max_nesting;
    size_of(list) = members.size();
    return is_whole && std::ranges::all_of(members, [&members](const XrlAtom& member) {
             return member.type() == members.front().type();
           });
  }

  Reader in_;
  Reader bound_;
};

Error why_unreadable(const PackedArgs& packed) {
  if (const auto checked = ArgsView::check(packed); !checked) return checked.error();
  return bad_args("XORP cannot hold these atoms");
}

}  // namespace

Result<void> ReceivedArgs::read(const PackedArgs& packed) {
  bytes_read_ += packed.atoms.left();
  if (!AtomReader(packed).read_args(_args, packed.count)) return why_unreadable(packed);
  _have_name = std::ranges::any_of(_args, [](const XrlAtom& atom) { return !atom.name().empty(); });
  return {};
}

void ReceivedArgs::trim() {
  constexpr std::size_t large_message = 16384;
  if (std::exchange(bytes_read_, 0) > large_message) ATOMS().swap(_args);
}

}  // namespace xipc::adapter
