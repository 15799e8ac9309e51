// xrl complete, which xrl.bash runs: its words are a target, a method and arguments, as far as they
// have been typed. It prints what the last of them could become.

#include <algorithm>
#include <cctype>
#include <set>

#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/explore/arguments.hh"
#include "tools/xrl/explorer.hh"

namespace xipc::tools {
namespace {

/// A completion lands on a command line, where any other byte could be the shell's syntax.
bool is_inert(const std::string& word) {
  return !word.empty() && !word.starts_with('-') && std::ranges::all_of(word, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 ||
           std::string_view("_-./@:=").find(c) != std::string_view::npos;
  });
}

/// Long names are offered only once what is typed fits no short one.
struct Candidates {
  std::set<std::string> short_names;
  std::set<std::string> long_names;
};

Candidates targets(Explorer& explorer) {
  Candidates found;
  for (const TargetInfo& target : explorer.targets()) {
    found.short_names.insert(target.class_name);
    found.long_names.insert(target.instance);
  }
  return found;
}

Candidates methods(const std::vector<MethodInfo>& all) {
  Candidates found;
  for (const MethodInfo& method : all) {
    const bool is_unique =
        std::ranges::count(all, method.short_name(), &MethodInfo::short_name) == 1;
    found.short_names.emplace(is_unique ? method.short_name() : method.name);
    found.long_names.insert(method.name);
  }
  return found;
}

Candidates arguments(const MethodInfo& method, std::span<const std::string> given) {
  Candidates found;
  if (!method.signature) return found;
  for (const Parameter& parameter : method.signature->arguments) {
    const std::string label = parameter.name + '=';
    if (std::ranges::any_of(given, [&](const auto& word) { return word.starts_with(label); })) {
      continue;
    }
    found.short_names.insert(label);
    if (parameter.type == AtomType::boolean) {
      found.long_names.insert({label + "true", label + "false"});
    }
  }
  return found;
}

bool print_matches(const std::set<std::string>& names, const std::string& typed) {
  bool has_match = false;
  for (const std::string& name : names) {
    if (!name.starts_with(typed) || !is_inert(name) || (name == typed && name.ends_with('='))) {
      continue;
    }
    write_output(name + '\n');
    has_match = true;
  }
  return has_match;
}

}  // namespace

void run_complete(const XrlOptions& options) {
  const std::vector<std::string>& words = options.words;
  Explorer explorer(options);
  Candidates found;
  if (words.size() <= 1) {
    found = targets(explorer);
  } else if (const auto all = explorer.describe_target(words[0]).methods; words.size() == 2) {
    found = methods(all);
  } else {
    found = arguments(choose_method(methods_named(all, words[1]), {}),
                      std::span(words).subspan(2, words.size() - 3));
  }
  const std::string typed = words.empty() ? "" : words.back();
  if (!print_matches(found.short_names, typed)) print_matches(found.long_names, typed);
}

}  // namespace xipc::tools
