#include "tools/xrl/explorer.hh"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "interfaces/finder_xif.hh"
#include "interfaces/xipc_directory_xif.hh"
#include "interfaces/xipc_inspect_xif.hh"
#include "libxipc/base/environment.hh"
#include "libxipc/base/split.hh"
#include "tools/common/output.hh"
#include "tools/signatures/suggestion.hh"

namespace xipc::tools {
namespace {

namespace names = xif::finder_v0_2;
using ListTargets = xif::xipc_directory_v0_1::ListTargetsMethod;

constexpr const char* finder = "finder";
constexpr std::size_t most_targets = 1'000'000;

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    if (const auto part = take_until(text, separator); !part.empty()) parts.emplace_back(part);
  }
  return parts;
}

}  // namespace

bool TargetInfo::is_among(const std::vector<std::string>& names) const {
  return names.empty() || std::ranges::any_of(names, [this](const std::string& name) {
           return name == instance || name == class_name;
         });
}

TargetInfo TargetInfo::stand_in(const std::string& name) {
  const std::string_view class_name = class_in(name);
  if (class_name.empty()) return {.class_name = name, .is_enabled = false};
  return {.instance = name, .class_name = std::string(class_name), .is_enabled = false};
}

RouterOptions router_options(const XrlOptions& options, bool listens) {
  RouterOptions router = RouterOptions::from_environment();
  router.listen = listens;
  if (!options.finder.empty()) router.finder.assign(options.finder);
  // A daemon waits for its finder to start. A person wants to be told.
  if (!environment_has("XORP_FINDER_CONNECT_TIMEOUT_MS")) router.finder_connect_timeout = {};
  return router;
}

Explorer::Explorer(const XrlOptions& options, bool listens)
    : Explorer(options, router_options(options, listens)) {}

Explorer::Explorer(const XrlOptions& options, const RouterOptions& router)
    : options_(options), bus_("xrl", router) {
  const bool is_limited = options.wait != Duration::zero();
  bus_.connect(is_limited ? options.wait + router.finder_connect_timeout : Duration::zero())
      .value();
}

bool Explorer::has_directory() {
  const auto last_page = ask<ListTargets>(finder, {.after = "~"});
  had_directory_ = last_page || last_page.error().code != ErrorCode::no_such_method;
  return *had_directory_;
}

bool Explorer::lacks(const std::string& target, std::string_view method) {
  if (target == finder || !method.starts_with("xipc_")) return false;
  if (had_directory_ ? *had_directory_ : has_directory()) return false;
  std::vector<std::string> instances{target};
  if (!registered_xrls_.contains(target)) {
    const auto listed = ask<names::GetXrlTargetsMethod>(finder);
    instances = listed ? listed->target_names : std::vector<std::string>();
    std::erase_if(instances, [&](const std::string& name) {
      return name != target && class_in(name) != target;
    });
  }
  const auto is_method = [method](std::string_view xrl) { return xrl.ends_with(method); };
  return !instances.empty() && std::ranges::none_of(instances, [&](const std::string& instance) {
    return std::ranges::any_of(xrls_of(instance), is_method);
  });
}

const std::vector<std::string>& Explorer::xrls_of(const std::string& instance) {
  const auto [entry, is_new] = registered_xrls_.try_emplace(instance);
  if (is_new) {
    auto registered = ask<names::GetXrlsRegisteredByMethod>(finder, {instance});
    if (registered) entry->second = std::move(registered->xrls);
  }
  return entry->second;
}

std::vector<TargetInfo> Explorer::targets() {
  std::vector<TargetInfo> targets = has_directory() ? targets_by_page() : targets_one_by_one();
  for (TargetInfo& target : targets) {
    // XORP's daemons may listen twice on one family.
    const auto repeats = std::ranges::unique(target.families);
    target.families.erase(repeats.begin(), repeats.end());
  }
  targets.push_back({.instance = finder, .class_name = finder});
  std::ranges::sort(targets, {}, [](const TargetInfo& target) {
    return std::tie(target.class_name, target.instance);
  });
  return targets;
}

std::vector<TargetInfo> Explorer::targets_by_page() {
  std::vector<TargetInfo> targets;
  for (std::string after;; after = targets.back().instance) {
    const auto page = ask<ListTargets>(finder, {.after = after}).value();
    const std::size_t rows = page.instances.size();
    if (page.classes.size() != rows || page.enabled.size() != rows ||
        page.families.size() != rows ||
        (page.more && (rows == 0 || page.instances.back() <= after))) {
      throw Failure(command_failed("the finder's list of targets is malformed"));
    }
    for (std::size_t i = 0; i < rows; ++i) {
      targets.push_back(
          {page.instances[i], page.classes[i], page.enabled[i], split(page.families[i], ',')});
    }
    if (!page.more) return targets;
    if (targets.size() >= most_targets) {
      throw Failure(command_failed(fmt::format("the finder lists over {} targets", most_targets)));
    }
  }
}

std::vector<TargetInfo> Explorer::targets_one_by_one() {
  std::vector<TargetInfo> targets;
  registered_xrls_.clear();
  const auto listed = ask<names::GetXrlTargetsMethod>(finder).value();
  for (const std::string& instance : listed.target_names) {
    if (instance == finder) continue;
    const auto state = ask<names::FinderClientEnabledMethod>(finder, {instance});
    const bool has_died = !state && state.error().code == ErrorCode::command_failed;
    if (has_died) continue;
    targets.push_back({instance, std::string(class_in(instance)), state->enabled,
                       families_of(xrls_of(instance))});
  }
  return targets;
}

std::vector<std::string> Explorer::families_of(const std::vector<std::string>& xrls) {
  if (xrls.empty()) return {};
  const auto resolved = ask<names::ResolveXrlMethod>(finder, {xrls.front()});
  if (!resolved) return {};
  std::vector<std::string> families;
  for (std::string_view xrl : resolved->resolutions) families.emplace_back(take_until(xrl, ':'));
  return families;
}

TargetInfo Explorer::find_target(const std::string& name) {
  std::vector<std::string> known;
  bool is_registered = false;
  for (TargetInfo& target : targets()) {
    if (target.is_among({name})) {
      if (target.is_enabled) return std::move(target);
      is_registered = true;
    }
    known.push_back(name.find('@') == std::string::npos ? target.class_name : target.instance);
  }
  throw Failure({ErrorCode::resolve_failed,
                 is_registered
                     ? fmt::format("the target {} is not enabled", name)
                     : fmt::format("no target {} is registered{}", name, suggestion(name, known))});
}

Description Explorer::describe_target(const std::string& name, bool with_docs) {
  Description description;
  std::string class_name = TargetInfo::stand_in(name).class_name;
  const auto own = ask<xif::xipc_inspect_v0_1::DescribeMethod>(name);
  description.is_self_described = own || !means_no_such_method(own.error());
  if (description.is_self_described) {
    description.methods = described_methods(own.value().methods);
  } else {
    const TargetInfo target = find_target(name);
    class_name = target.class_name;
    const auto registered = ask<names::GetXrlsRegisteredByMethod>(finder, {target.instance});
    description.methods = registered_methods(registered.value().xrls);
  }

  const auto lacks_signature = [](const MethodInfo& method) { return !method.signature; };
  if (with_docs || std::ranges::any_of(description.methods, lacks_signature)) {
    const auto [files, faults] = read_xrls_files(options_.xrls_paths);
    for (const std::string& fault : faults) complain("xrl", fault);
    complete_from(files, class_name, description.methods);
  }
  std::ranges::sort(description.methods, {}, &MethodInfo::name);
  return description;
}

}  // namespace xipc::tools
