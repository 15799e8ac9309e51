#include "tools/signatures/description.hh"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include <cstring>
#include "interfaces/messages/common_xif.hh"
#include "libxipc/base/environment.hh"
#include "libxipc/base/letter_case.hh"
#include "libxipc/base/split.hh"
#include "libxipc/wire/xrl.hh"
#include "tools/signatures/suggestion.hh"

namespace xipc::tools {
namespace {

namespace common = xif::common_v0_1;

template <typename... Methods>
void add_built_in(XrlsFiles& files) {
  std::string text = (fmt::format("any/{}{}\n", Methods::name, Methods::signature) + ...);
  files.add_file("built in",
                 [rest = std::string_view(text)]() mutable { return std::exchange(rest, {}); });
}

/// Where XORP's files are, in an installation or a build at XORP_ROOT or else in the usual place.
std::vector<std::string> default_xrls_paths() {
  std::vector<std::string> folders{"/usr/local/xorp/share/xorp/xrl/targets"};
  if (const std::string root(environment_text("XORP_ROOT").value_or("")); !root.empty()) {
    folders.insert(folders.begin(), {root + "/share/xorp/xrl/targets", root + "/xrl/targets"});
  }
  for (const std::string& folder : folders) {
    if (std::error_code ignored; std::filesystem::is_directory(folder, ignored)) return {folder};
  }
  return {};
}

std::vector<std::string> xrls_paths_in_environment() {
  const std::string joined(environment_text("XIPC_XRLS_PATH").value_or(""));
  std::vector<std::string> paths;
  for (std::string_view rest = joined; !rest.empty();) {
    if (const auto path = take_until(rest, ':'); !path.empty()) paths.emplace_back(path);
  }
  return paths;
}

/// The ways to name a method, by how many slashes they have.
std::string spelling(const MethodInfo& method, std::ptrdiff_t slashes) {
  if (slashes == 0) return std::string(method.short_name());
  if (slashes > 1) return method.name;
  std::string_view interface = method.interface();
  return fmt::format("{}/{}", take_until(interface, '/'), method.short_name());
}

}  // namespace

bool means_no_such_method(const Error& error) {
  return error.code == ErrorCode::resolve_failed || error.code == ErrorCode::no_such_method;
}

std::vector<MethodInfo> described_methods(const std::vector<std::string>& texts) {
  std::vector<MethodInfo> methods;
  for (const std::string& text : texts) {
    // XORP's daemons under xipc_run know the names of their methods, but not their arguments.
    const auto method = MethodInfo::parse(text);
    const std::size_t name_size = std::min(text.find('?'), text.find("->"));
    methods.push_back(method ? *method : MethodInfo{text.substr(0, name_size)});
  }
  return methods;
}

std::vector<MethodInfo> registered_methods(const std::vector<std::string>& xrls) {
  std::vector<MethodInfo> methods;
  for (const std::string& text : xrls) {
    if (const auto xrl = Xrl::parse(text)) methods.push_back({xrl->method});
  }
  return methods;
}

XrlsReading read_xrls_files(std::vector<std::string> paths) {
  if (paths.empty()) paths = xrls_paths_in_environment();
  if (paths.empty()) paths = default_xrls_paths();
  XrlsReading reading;
  add_built_in<common::GetTargetNameMethod, common::GetVersionMethod, common::GetStatusMethod,
               common::StartupMethod, common::ShutdownMethod>(reading.files);
  for (const std::string& path : paths) {
    for (const std::string& fault : reading.files.add_path(path)) {
      reading.faults.push_back(fault + "; it is left out");
    }
  }
  return reading;
}

void complete_from(const XrlsFiles& files, std::string_view class_name,
                   std::vector<MethodInfo>& methods) {
  for (MethodInfo& method : methods) {
    if (!method.signature) method.signature = files.find(class_name, method.name);
    method.doc = files.doc_of(class_name, method.name);
  }
}

std::vector<MethodInfo> methods_named(const std::vector<MethodInfo>& methods,
                                      std::string_view typed) {
  if (const auto exact = std::ranges::find(methods, typed, &MethodInfo::name);
      exact != methods.end()) {
    return {*exact};
  }
  std::vector<std::string> spellings;
  std::vector<MethodInfo> matches;
  for (const MethodInfo& method : methods) {
    spellings.push_back(spelling(method, std::ranges::count(typed, '/')));
    if (lower_case(spellings.back()) == lower_case(typed)) matches.push_back(method);
  }
  if (matches.empty()) {
    throw SetupError(
        fmt::format("the target has no method {}{}", typed, suggestion(typed, spellings)));
  }
  // A method that the library adds must not make a target's own name ambiguous.
  const auto is_built_in = [](const MethodInfo& one) { return one.name.starts_with("xipc_"); };
  if (!std::ranges::all_of(matches, is_built_in)) std::erase_if(matches, is_built_in);
  return matches;
}

const MethodInfo& choose_method(const std::vector<MethodInfo>& candidates,
                                const std::vector<std::string>& argument_names) {
  if (candidates.size() == 1) return candidates.front();
  const MethodInfo* chosen = nullptr;
  bool is_ambiguous = false;
  for (const MethodInfo& method : candidates) {
    if (method.signature && !std::ranges::is_permutation(method.signature->arguments,
                                                         argument_names, {}, &Parameter::name)) {
      continue;
    }
    is_ambiguous |= chosen != nullptr && spelling(method, 1) != spelling(*chosen, 1);
    if (chosen == nullptr || ::strverscmp(method.name.c_str(), chosen->name.c_str()) < 0) {
      chosen = &method;
    }
  }
  // One whose arguments are unknown is not the right one just because the others do not fit.
  if (chosen != nullptr && !chosen->signature) {
    is_ambiguous = std::ranges::any_of(candidates, [chosen](const MethodInfo& other) {
      return spelling(other, 1) != spelling(*chosen, 1);
    });
  }
  if (chosen != nullptr && !is_ambiguous) return *chosen;
  std::vector<std::string> choices;
  choices.reserve(candidates.size());
  for (const MethodInfo& method : candidates) choices.push_back(method.name);
  throw SetupError(fmt::format("{} could be {}{}", candidates.front().short_name(),
                               fmt::join(choices, " or "),
                               is_ambiguous ? "" : ", but none takes just those arguments"));
}

}  // namespace xipc::tools
