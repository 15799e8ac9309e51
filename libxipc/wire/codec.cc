#include "libxipc/wire/codec.hh"

#include <algorithm>
#include <array>

#include "libxipc/base/letter_case.hh"

namespace xipc {
namespace {

constexpr std::array<std::string_view, 15> type_names{"none", "i32",     "u32", "ipv4", "ipv4net",
                                                      "ipv6", "ipv6net", "mac", "txt",  "list",
                                                      "bool", "binary",  "i64", "u64",  "fp64"};

}  // namespace

std::string_view type_name(AtomType type) {
  const auto index = static_cast<std::size_t>(type);
  return index < type_names.size() ? type_names[index] : type_names[0];
}

std::optional<AtomType> parse_atom_type(std::string_view name) {
  const auto* found = std::find(type_names.begin() + 1, type_names.end(), lower_case(name));
  if (found == type_names.end()) return std::nullopt;
  return static_cast<AtomType>(found - type_names.begin());
}

}  // namespace xipc
