// Watches, and the births and deaths that they bring.

#include <fmt/format.h>

#include "interfaces/finder_event_observer_xif.hh"
#include "libxipc/finder/directory.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc::finder {
namespace {

namespace observer = xif::finder_event_observer_v0_1;

constexpr std::string_view every_class = "*";

}  // namespace

Result<void> Directory::add_watch(ClientId client, std::string_view watcher, Watch kind,
                                  std::string_view name) {
  if (const auto own = find_own(client, watcher); !own) return own.error();
  if (!is_xrl_word(name)) return command_failed(excerpt(name) + " cannot name a target");
  if (kind == Watch::of_instance) {
    if (const auto watched = find(name); !watched) return watched.error();
  }

  const Topic topic{kind, name};
  const std::string watcher_name(watcher);
  if (watchers_.rights_of(topic).contains(watcher_name)) {
    // XORP refuses this only for an instance, and its daemons count on that.
    if (kind == Watch::of_class) return {};
    return command_failed(excerpt(name) + " is watched already");
  }
  std::size_t& used = usage_[client].watches;
  if (used >= limits_.max_watches)
    return over_limit(fmt::format("{} watches", limits_.max_watches));
  ++used;
  watchers_.add(topic, watcher_name);
  replay_births(watcher_name, topic);
  return {};
}

Result<void> Directory::remove_watch(ClientId client, std::string_view watcher, Watch kind,
                                     std::string_view name) {
  if (const auto own = find_own(client, watcher); !own) return own.error();
  if (watchers_.remove({kind, std::string(name)}, std::string(watcher))) --usage_[client].watches;
  return {};
}

void Directory::replay_births(const std::string& watcher, const Topic& topic) {
  const auto replay = [&](const std::string& name) {
    const Instance& instance = instances_.at(name);
    if (instance.enabled) tell_watcher(watcher, name, instance);
  };
  if (topic.first == Watch::of_instance) {
    replay(topic.second);
  } else if (topic.second == every_class) {
    for (const auto& entry : instances_) replay(entry.first);
  } else if (const Class* watched = find_in(classes_, topic.second)) {
    for (const auto& entry : watched->enabled) replay(entry.second);
  }
}

void Directory::announce(const std::string& name, Instance& instance) {
  SortedStrings listeners;
  for (const Topic& topic :
       {Topic{Watch::of_class, instance.class_name}, Topic{Watch::of_class, every_class},
        Topic{Watch::of_instance, name}}) {
    const auto& watchers = watchers_.rights_of(topic);
    listeners.insert(watchers.begin(), watchers.end());
  }
  // XORP's BGP aborts if it hears of one death twice.
  for (const std::string& watcher : listeners) {
    if (instance.enabled || !instance.mourners.contains(watcher))
      tell_watcher(watcher, name, instance);
  }
  instance.mourners = instance.enabled ? SortedStrings() : std::move(listeners);
}

void Directory::tell_watcher(const std::string& watcher, const std::string& name,
                             const Instance& instance) {
  const Instance& listener = instances_.at(watcher);
  const std::string_view method = instance.enabled ? observer::XrlTargetBirthMethod::name
                                                   : observer::XrlTargetDeathMethod::name;
  const auto* resolutions = find_in(listener.methods, method);
  if (resolutions == nullptr) return;
  const Xrl event{.target = watcher,
                  .method = fmt::format("{}-{}", method, resolutions->front().key),
                  .args = Args(pack(observer::XrlTargetBirthArgs{instance.class_name, name}))};
  notices_.push_back({listener.owner, Notice::Kind::tunnel, watcher, event.to_string()});
}

}  // namespace xipc::finder
