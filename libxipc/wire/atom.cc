#include "libxipc/wire/atom.hh"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace xipc {
namespace {

/// What is wrong with some bytes, or null if nothing is. No text is built on the way to success.
using Fault = const char*;

constexpr Fault cut_short = "it is cut short";

Fault read_atom(Reader& in, AtomView& atom);

/// The size of a value of which every bit pattern is valid, else 0.
std::size_t plain_size(AtomType type) {
  switch (type) {
    case AtomType::boolean:
      return 1;
    case AtomType::i32:
    case AtomType::u32:
    case AtomType::ipv4:
      return 4;
    case AtomType::i64:
    case AtomType::u64:
    case AtomType::fp64:
      return 8;
    case AtomType::ipv6:
      return 16;
    default:
      return 0;
  }
}

/// The usual list, of unnamed plain members, needs only its tags compared.
bool skip_plain_members(Reader& in, std::uint32_t count) {
  const std::uint8_t tag = *in.at;
  const auto type = static_cast<AtomType>(tag & tag_type_mask);
  const std::size_t stride = 1 + plain_size(type);
  if (stride == 1 || tag != atom_tag(type, false) || in.left() < stride * count) return false;
  const std::uint8_t* const stop = in.at + (stride * count);
  for (const std::uint8_t* at = in.at; at != stop; at += stride) {
    if (*at != tag) return false;
  }
  in.at = stop;
  return true;
}

Fault skip_members(Reader& in, std::uint32_t count) {
  if (in.left() < count) return "its list has fewer members than it says";
  if (skip_plain_members(in, count)) return nullptr;
  const auto first_type = static_cast<AtomType>(*in.at & tag_type_mask);
  Reader members{in.at, in.end, in.max_nesting - 1};
  for (std::uint32_t i = 0; i < count; ++i) {
    AtomView member;
    if (const Fault fault = read_atom(members, member)) return fault;
    if (member.type != first_type) return "its list mixes types";
  }
  in.at = members.at;
  return nullptr;
}

inline Fault skip_list(Reader& in, std::uint32_t& count) {
  if (in.max_nesting == 0) return "its lists are nested deeper than the limit";
  if (!Codec<std::uint32_t>::read(in, count)) return cut_short;
  return count == 0 ? nullptr : skip_members(in, count);
}

template <typename T>
Fault skip(Reader& in, Fault fault) {
  T ignored;
  return Codec<T>::read(in, ignored) ? nullptr : fault;
}

Fault skip_value(Reader& in, AtomType type) {
  std::uint32_t count = 0;
  switch (type) {
    case AtomType::ipv4net:
      return skip<Ipv4Net>(in, "it is cut short, or its prefix length is over 32");
    case AtomType::ipv6net:
      return skip<Ipv6Net>(in, "it is cut short, or its prefix length is over 128");
    case AtomType::mac:
      return skip<Mac>(in, "it is not a MAC address");
    case AtomType::txt:
    case AtomType::binary:
      return skip<Bytes>(in, "its length runs past the end");
    case AtomType::list:
      return skip_list(in, count);
    default:
      if (in.left() < plain_size(type)) return cut_short;
      in.at += plain_size(type);
      return nullptr;
  }
}

Fault read_name(Reader& in, AtomView& atom) {
  if (in.left() < 2) return cut_short;
  const auto length = load_big_endian<std::uint16_t>(in.at);
  if (in.left() - 2 < length) return "its name runs past the end";
  const std::string_view name = text_of({in.at + 2, length});
  if (!is_atom_name(name)) return "its name has a character outside A-Za-z0-9_-";
  atom.name = name;
  in.at += 2 + length;
  return nullptr;
}

Fault read_atom(Reader& in, AtomView& atom) {
  if (in.left() == 0) return "it is missing";
  const std::uint8_t tag = *in.at++;
  if ((tag & tag_has_name) != 0) {
    if (const Fault fault = read_name(in, atom)) return fault;
  }
  const auto type = static_cast<AtomType>(tag & tag_type_mask);
  if (type == AtomType::none || type > AtomType::fp64) return "its type is unknown";
  const std::uint8_t* const value = in.at;
  if ((tag & tag_has_value) != 0) {
    if (const Fault fault = skip_value(in, type)) return fault;
  }
  atom.type = type;
  atom.value = {value, in.at};
  return nullptr;
}

}  // namespace

ArgsView::Iterator& ArgsView::Iterator::operator++() {
  atom_ = {};
  read_atom(rest_, atom_);
  return *this;
}

Result<ArgsView> ArgsView::check(const PackedArgs& received) {
  const PackedArgs packed = received.labelled();
  Reader in = packed.atoms;
  for (std::uint32_t i = 0; i < packed.count; ++i) {
    AtomView atom;
    if (const Fault fault = read_atom(in, atom)) {
      return bad_args(fmt::format("atom {} of {}{}{} is malformed: {}", i + 1, packed.count,
                                  atom.name.empty() ? "" : " named ",
                                  atom.name.empty() ? "" : excerpt(atom.name), fault));
    }
  }
  if (in.left() != 0) {
    return bad_args(fmt::format("{} bytes follow the last of {} atoms", in.left(), packed.count));
  }
  return ArgsView({packed.atoms.at, packed.atoms.end}, packed.count);
}

std::optional<AtomView> ArgsView::find(std::string_view name) const {
  for (const AtomView& atom : *this) {
    if (atom.name == name) return atom;
  }
  return std::nullopt;
}

Error ArgsView::not_found(std::string_view name, AtomType wanted) const {
  const auto atom = find(name);
  if (!atom || !atom->has_value()) {
    return bad_args(fmt::format("{}:{} is missing", name, type_name(wanted)));
  }
  return bad_args(
      fmt::format("{} must be {}, not {}", name, type_name(wanted),
                  atom->type == wanted ? "one of another type" : type_name(atom->type)));
}

const std::uint8_t* Codec<ArgsView>::end_of_list(const std::uint8_t* at, const std::uint8_t* end,
                                                 unsigned max_nesting) {
  Reader in{at, end, max_nesting};
  std::uint32_t count = 0;
  return skip_list(in, count) == nullptr ? in.at : nullptr;
}

bool skip_value_of(std::uint8_t tag, Reader& in) {
  return (tag & tag_has_value) == 0 ||
         skip_value(in, static_cast<AtomType>(tag & tag_type_mask)) == nullptr;
}

bool is_atom_name(std::string_view name) {
  return name.size() <= std::numeric_limits<std::uint16_t>::max() &&
         std::ranges::all_of(name, [](char c) {
           return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
                  c == '_' || c == '-';
         });
}

}  // namespace xipc
