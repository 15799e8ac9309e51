#include "libxipc/wire/fields.hh"

#include <fmt/format.h>

#include <algorithm>

namespace xipc {
namespace {

std::string type_text(AtomType type, AtomType member_type) {
  if (member_type == AtomType::none) return std::string(type_name(type));
  return fmt::format("list<{}>", type_name(member_type));
}

Result<void> check_type(const FieldShape& field, const AtomView& atom) {
  const auto mismatch = [&](const std::string& found) {
    return bad_args(fmt::format("{} must be {}, not {}", field.name,
                                type_text(field.type, field.member_type), found));
  };
  if (atom.type != field.type) return mismatch(std::string(type_name(atom.type)));
  if (!atom.has_value()) return bad_args(fmt::format("{} has no value", field.name));
  if (field.member_type == AtomType::none) return {};

  const ArgsView members = atom.get<ArgsView>().value_or(ArgsView{});
  for (const AtomView& member : members) {
    if (!detail::can_be_member(field.member_type, member.type)) {
      return mismatch(type_text(atom.type, member.type));
    }
    if (!member.has_value())
      return bad_args(fmt::format("a member of {} has no value", field.name));
  }
  return {};
}

bool any_named(const ArgsView& atoms) {
  return std::ranges::any_of(atoms, [](const AtomView& atom) { return !atom.name.empty(); });
}

}  // namespace

Result<void> match_fields(const PackedArgs& packed, std::span<const FieldShape> fields,
                          std::span<Bytes> values, UnknownAtoms unknown) {
  const auto atoms = ArgsView::check(packed);
  if (!atoms) return atoms.error();

  const bool by_name = any_named(*atoms);
  std::size_t position = 0;
  for (const AtomView& atom : *atoms) {
    const auto named = std::ranges::find(fields, atom.name, &FieldShape::name);
    const auto index = by_name ? static_cast<std::size_t>(named - fields.begin()) : position;
    ++position;
    if (index >= fields.size()) {
      if (unknown == UnknownAtoms::ignore) continue;
      return bad_args(fmt::format(
          "{} of type {} is not expected",
          atom.name.empty() ? fmt::format("unnamed atom {}", position) : excerpt(atom.name),
          type_name(atom.type)));
    }
    if (!values[index].empty()) return bad_args(fmt::format("{} is given twice", atom.name));
    if (auto fits = check_type(fields[index], atom); !fits) return fits;
    values[index] = atom.value;
  }

  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (values[i].empty()) {
      return bad_args(fmt::format("{}:{} is missing", fields[i].name,
                                  type_text(fields[i].type, fields[i].member_type)));
    }
  }
  return {};
}

}  // namespace xipc
