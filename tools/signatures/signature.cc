#include "tools/signatures/signature.hh"

#include <fmt/format.h>

#include "libxipc/base/letter_case.hh"
#include "libxipc/base/split.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc::tools {
namespace {

constexpr auto npos = std::string_view::npos;

Result<std::vector<Parameter>> parse_parameters(std::string_view text) {
  std::vector<Parameter> parameters;
  while (!text.empty()) {
    auto parameter = Parameter::parse(take_until(text, '&'));
    if (!parameter) return parameter.error();
    parameters.push_back(std::move(*parameter));
  }
  return parameters;
}

std::string joined(const std::vector<Parameter>& parameters) {
  std::string text;
  for (const Parameter& parameter : parameters) {
    text += fmt::format("{}{}:{}", text.empty() ? "" : ", ", parameter.name, parameter.type_text());
  }
  return text;
}

}  // namespace

Result<Parameter> Parameter::parse(std::string_view text) {
  constexpr std::string_view list_of = "list<";
  std::string_view type_text = text;
  const std::string_view name = take_until(type_text, ':');
  const bool has_members = lower_case(type_text).starts_with(list_of) && type_text.ends_with('>');
  if (has_members) {
    type_text.remove_prefix(list_of.size());
    type_text.remove_suffix(1);
  }
  const auto type = parse_atom_type(type_text);
  if (!is_atom_name(name) || !type) return bad_args(excerpt(text) + " is not a name and a type");
  if (has_members) return Parameter{std::string(name), AtomType::list, *type};
  return Parameter{std::string(name), *type};
}

std::string Parameter::type_text() const {
  if (member_type == AtomType::none) return std::string(type_name(type));
  return fmt::format("list<{}>", type_name(member_type));
}

std::string Signature::to_string() const {
  return fmt::format("({}){}{}", joined(arguments), values.empty() ? "" : " -> ", joined(values));
}

Result<MethodInfo> MethodInfo::parse(std::string_view text) {
  const std::size_t arrow = text.find("->");
  std::string_view arguments_text = text.substr(0, arrow);
  const std::string_view name = take_until(arguments_text, '?');
  if (!is_method_name(name)) return bad_args(excerpt(name) + " cannot name a method");

  auto arguments = parse_parameters(arguments_text);
  if (!arguments) return arguments.error();
  auto values = parse_parameters(arrow == npos ? "" : text.substr(arrow + 2));
  if (!values) return values.error();
  return MethodInfo{std::string(name), Signature{std::move(*arguments), std::move(*values)}};
}

std::string_view MethodInfo::short_name() const {
  return std::string_view(name).substr(name.rfind('/') + 1);
}

std::string_view MethodInfo::interface() const {
  const std::size_t slash = name.rfind('/');
  return std::string_view(name).substr(0, slash == npos ? 0 : slash);
}

}  // namespace xipc::tools
