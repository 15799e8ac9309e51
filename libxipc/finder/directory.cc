// Instances and their methods.

#include "libxipc/finder/directory.hh"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "libxipc/base/split.hh"
#include "libxipc/transports/random.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc::finder {
namespace {

constexpr std::size_t key_digits = 16;

/// Enough for any real target, and few enough that every resolution fits a finder message.
constexpr std::size_t most_resolutions = 16;

/// Any arguments are ignored, and XORP's callers send some that have no values.
Result<Xrl> parse_unresolved(std::string_view text) {
  auto xrl = Xrl::parse(take_until(text, '?'));
  if (!xrl) return command_failed(xrl.error().note);
  if (xrl->is_resolved()) return command_failed(excerpt(xrl->to_string()) + " is resolved already");
  return xrl;
}

}  // namespace

Result<const Directory::Instance*> Directory::find(std::string_view name) const {
  if (const Instance* instance = find_in(instances_, name)) return instance;
  return command_failed(fmt::format("no instance {} is registered", excerpt(name)));
}

Result<Directory::Instance*> Directory::find_own(ClientId client, std::string_view name) {
  Instance* const instance = find_in(instances_, name);
  if (instance == nullptr) return find(name).error();
  if (instance->owner != client) {
    return command_failed(fmt::format("{} belongs to another connection", excerpt(name)));
  }
  return instance;
}

Result<void> Directory::count_registration(ClientId client) {
  std::size_t& used = usage_[client].registrations;
  if (used >= limits_.max_registrations) {
    return over_limit(fmt::format("{} registrations", limits_.max_registrations));
  }
  ++used;
  return {};
}

Result<void> Directory::check_new_instance(std::string_view name, std::string_view class_name,
                                           bool singleton) const {
  for (const std::string_view word : {name, class_name}) {
    if (!is_xrl_word(word) || word == "finder" || word == "*") {
      return command_failed(excerpt(word) + " cannot name a target");
    }
  }
  // Classes and instances are resolved alike, so neither may hide the other.
  const Instance* namesake = find_in(instances_, class_name);
  if (instances_.contains(name) || (name != class_name && classes_.contains(name)) ||
      (namesake != nullptr && namesake->class_name != class_name)) {
    return command_failed(
        fmt::format("the name {} or {} is taken", excerpt(name), excerpt(class_name)));
  }
  const Class* existing = find_in(classes_, class_name);
  if (existing != nullptr && (singleton || instances_.at(*existing->members.begin()).singleton)) {
    return command_failed(
        fmt::format("the class {} may have only one instance, and has one", excerpt(class_name)));
  }
  return {};
}

Result<std::string> Directory::add_instance(ClientId client, std::string_view name,
                                            std::string_view class_name, bool singleton,
                                            std::string_view cookie) {
  constexpr std::size_t longest_cookie = 255;
  if (cookie.size() > longest_cookie) return command_failed("the cookie is too long");
  const Instance* earlier = find_in(instances_, name);
  if (earlier != nullptr && earlier->cookie == cookie) erase_instance(std::string(name));

  if (const auto valid = check_new_instance(name, class_name, singleton); !valid)
    return valid.error();
  if (const auto room = count_registration(client); !room) return room.error();

  const Seniority seniority = seniority_for(class_name, cookie);
  const bool has_returned = Seniority::of(cookie).has_value();
  std::string out_cookie(cookie);
  if (cookie.empty()) out_cookie = seniority.cookie(random_hex(key_digits));
  if (has_returned) out_cookie = seniority.cookie(take_until(cookie, '-'));
  const Instance instance{.class_name = std::string(class_name),
                          .owner = client,
                          .cookie = out_cookie,
                          .seniority = seniority,
                          .has_returned = has_returned,
                          .singleton = singleton};
  instances_.emplace(name, instance);
  classes_[instance.class_name].members.emplace(name);
  usage_[client].instances.emplace(name);
  return instance.cookie;
}

Seniority Directory::seniority_for(std::string_view class_name, std::string_view cookie) {
  if (const auto known = Seniority::of(cookie)) {
    is_successor_ = true;
    last_birth_ = std::max(last_birth_, known->birth);
    // It was taken for the first, if it came while an older one was between two finders.
    const Class* const others = find_in(classes_, class_name);
    const bool has_elder = others != nullptr && !others->enabled.empty() &&
                           others->enabled.begin()->first < known->birth;
    return {.birth = known->birth, .is_first = known->is_first && !has_elder};
  }
  const Duration now = std::chrono::steady_clock::now().time_since_epoch();
  last_birth_ = std::max<std::uint64_t>(last_birth_ + 1, now.count());
  return {.birth = last_birth_, .is_first = !classes_.contains(class_name)};
}

bool Directory::may_lack_oldest(std::string_view xrl) const {
  if (!is_successor_) return false;
  const auto parsed = parse_unresolved(xrl);
  const std::string* const oldest = parsed ? oldest_enabled(parsed->target) : nullptr;
  if (oldest == nullptr) return false;
  const Instance& instance = instances_.at(*oldest);
  return !instance.singleton && !(instance.has_returned && instance.seniority.is_first);
}

Result<void> Directory::remove_instance(ClientId client, std::string_view name) {
  if (const auto instance = find_own(client, name); !instance) return instance.error();
  erase_instance(std::string(name));
  return {};
}

void Directory::remove_client(ClientId client) {
  resolvers_.remove_right(client);
  // First, so that its instances are not each told of the others' deaths.
  for (const std::string& name : usage_[client].instances) watchers_.remove_right(name);
  for (const std::string& name : SortedStrings(usage_[client].instances)) erase_instance(name);
  usage_.erase(client);
}

void Directory::erase_instance(const std::string& name) {
  Instance& instance = instances_.at(name);
  Usage& usage = usage_[instance.owner];
  usage.watches -= watchers_.remove_right(name).size();
  // Even one that was never enabled may own something, such as a table in the RIB.
  if (!instance.enabled) announce(name, instance);
  change_enabled(name, instance, false);

  usage.instances.erase(name);
  --usage.registrations;
  for (const auto& method : instance.methods) usage.registrations -= method.second.size();
  SortedStrings& members = classes_[instance.class_name].members;
  members.erase(name);
  if (members.empty()) classes_.erase(instance.class_name);
  instances_.erase(name);
}

Result<void> Directory::set_enabled(ClientId client, std::string_view name, bool enabled) {
  const auto instance = find_own(client, name);
  if (!instance) return instance.error();
  change_enabled(std::string(name), **instance, enabled);
  return {};
}

void Directory::change_enabled(const std::string& name, Instance& instance, bool enabled) {
  if (std::exchange(instance.enabled, enabled) == enabled) return;
  auto& by_age = classes_[instance.class_name].enabled;
  const auto place = by_age.emplace(instance.seniority.birth, name).first;
  const bool is_oldest = place == by_age.begin();
  if (!enabled) {
    by_age.erase(place);
    invalidate(name);
  }
  if (is_oldest) invalidate(instance.class_name);
  announce(name, instance);
}

const std::string* Directory::oldest_enabled(std::string_view class_name) const {
  const Class* found = find_in(classes_, class_name);
  return found == nullptr || found->enabled.empty() ? nullptr : &found->enabled.begin()->second;
}

void Directory::invalidate(const std::string& target) {
  for (const ClientId client : resolvers_.remove_left(target)) {
    notices_.push_back({client, Notice::Kind::forget_target, target, target});
  }
}

Result<std::string> Directory::add_xrl(ClientId client, std::string_view xrl,
                                       std::string_view family, std::string_view address) {
  const auto parsed = parse_unresolved(xrl);
  if (!parsed) return parsed.error();
  const auto instance = find_own(client, parsed->target);
  if (!instance) return instance.error();
  if (!is_method_name(parsed->method) || !is_xrl_word(family) || !is_xrl_word(address)) {
    return command_failed(fmt::format("{} at {} on {} cannot be written as an XRL",
                                      excerpt(parsed->method), excerpt(address), excerpt(family)));
  }

  if (const auto* known = find_in((*instance)->methods, parsed->method)) {
    const auto same = std::ranges::find_if(*known, [&](const Resolution& resolution) {
      return resolution.family == family && resolution.address == address;
    });
    // XORP's `show route` registers each of its methods twice.
    if (same != known->end()) return fmt::format("{}-{}", parsed->method, same->key);
    if (known->size() == most_resolutions) {
      return over_limit(fmt::format("{} listeners for a method", most_resolutions));
    }
  }
  if (const auto room = count_registration(client); !room) return room.error();
  auto& resolutions = (*instance)->methods[parsed->method];
  resolutions.push_back({std::string(family), std::string(address), random_hex(key_digits)});
  return fmt::format("{}-{}", parsed->method, resolutions.back().key);
}

Result<void> Directory::remove_xrl(ClientId client, std::string_view xrl) {
  const auto parsed = parse_unresolved(xrl);
  if (!parsed) return parsed.error();
  const auto instance = find_own(client, parsed->target);
  if (!instance) return instance.error();
  const auto removed = (*instance)->methods.extract(parsed->method);
  if (removed.empty()) return command_failed(excerpt(xrl) + " is not registered");
  usage_[client].registrations -= removed.mapped().size();

  for (const std::string& target : SortedStrings{parsed->target, (*instance)->class_name}) {
    for (const ClientId resolver : resolvers_.rights_of(target)) {
      notices_.push_back({resolver, Notice::Kind::forget_xrl, target,
                          fmt::format("finder://{}/{}", target, parsed->method)});
    }
  }
  return {};
}

Result<std::vector<std::string>> Directory::resolve(ClientId client, std::string_view xrl) {
  const auto parsed = parse_unresolved(xrl);
  if (!parsed) return parsed.error();
  const std::string* oldest = oldest_enabled(parsed->target);
  const Instance* instance = find_in(instances_, oldest != nullptr ? *oldest : parsed->target);
  if (instance == nullptr || !instance->enabled) {
    const bool exists = instance != nullptr || classes_.contains(parsed->target);
    return command_failed(exists ? fmt::format("the target {} is not enabled", parsed->target)
                                 : fmt::format("no target {} is registered", parsed->target));
  }
  const auto* resolutions = find_in(instance->methods, parsed->method);
  if (resolutions == nullptr) {
    return command_failed(
        fmt::format("the target {} has no method {}", parsed->target, parsed->method));
  }

  resolvers_.add(parsed->target, client);
  std::vector<std::string> resolved;
  for (const auto& [family, address, key] : *resolutions) {
    resolved.push_back(fmt::format("{}://{}/{}-{}", family, address, parsed->method, key));
  }
  return resolved;
}

Error Directory::over_limit(std::string_view limit) {
  const std::string reason = fmt::format("the limit of {} is reached", limit);
  logger_.warn("clients at a limit", "refusing a client: " + reason);
  return command_failed(reason);
}

}  // namespace xipc::finder
