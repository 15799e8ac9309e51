#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/wire/atom.hh"

namespace xipc::tools {

struct Parameter {
  std::string name{};
  AtomType type = AtomType::none;
  /// For a list, if that is known. A .xrls file does not say.
  AtomType member_type = AtomType::none;

  /// Reads `name:type` or `name:list<type>`.
  static Result<Parameter> parse(std::string_view text);
  [[nodiscard]] std::string type_text() const;

  friend bool operator==(const Parameter&, const Parameter&) = default;
};

struct Signature {
  std::vector<Parameter> arguments{};
  std::vector<Parameter> values{};

  /// Such as "(addr:ipv4, unicast:bool) -> nexthop:ipv4".
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const Signature&, const Signature&) = default;
};

struct MethodInfo {
  /// `interface/version/name`.
  std::string name{};
  std::optional<Signature> signature{};
  /// The lines of its doc comment.
  std::vector<std::string> doc{};

  /// Reads `interface/version/name?arguments->values`.
  static Result<MethodInfo> parse(std::string_view text);

  [[nodiscard]] std::string_view short_name() const;
  /// With its version.
  [[nodiscard]] std::string_view interface() const;
};

}  // namespace xipc::tools
