#include "tools/xrl/explore/arguments.hh"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "libxipc/base/split.hh"
#include "libxipc/wire/text.hh"
#include "tools/common/values.hh"
#include "tools/signatures/suggestion.hh"

namespace xipc::tools {
namespace {

constexpr auto npos = std::string_view::npos;

/// A word of the command line. Its type is `none` unless it was written out.
struct Word {
  Parameter parameter;
  std::string_view value;
};

template <typename T>
T or_refuse(Result<T> result) {
  if (!result) throw SetupError(result.error().note);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

Word read_word(std::string_view text) {
  if (text.find('=') == npos) throw SetupError(excerpt(text) + " has no value: write name=value");
  const std::string_view label = take_until(text, '=');
  if (label.find(':') == npos) return {{.name = std::string(label)}, text};
  return {or_refuse(Parameter::parse(label)), text};
}

/// Whether a list's value names its members' type, as `:u32=1,:u32=2` does.
bool has_typed_members(std::string_view value) {
  return value.starts_with(':') && value.find('=') != npos &&
         parse_atom_type(take_until(value, '=').substr(1));
}

Args read_members(const Parameter& list, std::string_view value) {
  Args members;
  if (has_typed_members(value)) {
    Args parsed;
    or_refuse(add_parsed(parsed, list.name, AtomType::list, value));
    or_refuse(require_values(parsed));
    members = parsed.get<Args>(list.name).value();
    if (list.member_type != AtomType::none && members.begin()->type != list.member_type) {
      throw SetupError(fmt::format("{} is a {}", list.name, list.type_text()));
    }
    return members;
  }
  if (!value.empty() && list.member_type == AtomType::none) {
    throw SetupError(fmt::format(
        "the signature does not give the type of the members of {0}: write it out, as in "
        "{0}=:u32=1,:u32=2 or '{0}:list<u32>=1,2'",
        list.name));
  }
  for (bool has_more = !value.empty(); has_more;) {
    has_more = value.find(',') != npos;
    const auto added = add_parsed(members, "", list.member_type, take_until(value, ','));
    if (!added) throw SetupError(list.name + added.error().note);
  }
  return members;
}

void add_value(Args& args, const Parameter& parameter, std::string_view value) {
  if (parameter.type == AtomType::list) {
    args.add(parameter.name, read_members(parameter, value));
  } else {
    or_refuse(add_parsed(args, parameter.name, parameter.type, value));
  }
}

/// A type that was written out may add to the declared one, but not contradict it.
Parameter combine(Parameter declared, const Parameter& written) {
  if (declared.member_type == AtomType::none) declared.member_type = written.member_type;
  if ((written.type != AtomType::none && written.type != declared.type) ||
      (written.member_type != AtomType::none && written.member_type != declared.member_type)) {
    if (declared.type != AtomType::list) declared.member_type = AtomType::none;
    throw SetupError(fmt::format("{} has the type {}, not {}", declared.name, declared.type_text(),
                                 written.type_text()));
  }
  return declared;
}

}  // namespace

Args declared_arguments(const Signature& signature, const std::vector<std::string>& words) {
  std::vector<std::string> names;
  names.reserve(signature.arguments.size());
  for (const Parameter& declared : signature.arguments) names.push_back(declared.name);

  std::map<std::string, Word> given;
  for (const std::string& text : words) {
    const Word word = read_word(text);
    const std::string& name = word.parameter.name;
    if (std::ranges::find(names, name) == names.end()) {
      throw SetupError(fmt::format("there is no argument {} in {}{}", name, signature.to_string(),
                                   suggestion(name, names)));
    }
    if (!given.emplace(name, word).second) throw SetupError(name + " is given twice");
  }

  Args args;
  std::vector<std::string> missing;
  for (const Parameter& declared : signature.arguments) {
    if (const auto word = given.find(declared.name); word != given.end()) {
      add_value(args, combine(declared, word->second.parameter), word->second.value);
    } else {
      missing.push_back(fmt::format("{}:{}", declared.name, declared.type_text()));
    }
  }
  if (!missing.empty()) {
    throw SetupError(fmt::format("no value is given for {}", fmt::join(missing, ", ")));
  }
  return args;
}

Args typed_arguments(const std::vector<std::string>& words) {
  Args args;
  for (const std::string& text : words) {
    const auto [parameter, value] = read_word(text);
    if (parameter.type == AtomType::none) {
      throw SetupError(
          fmt::format("the type of {0} is not known: write {0}:TYPE=VALUE", parameter.name));
    }
    add_value(args, parameter, value);
  }
  return args;
}

}  // namespace xipc::tools
