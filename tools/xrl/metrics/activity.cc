#include "tools/xrl/metrics/activity.hh"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <tuple>

namespace xipc::tools {
namespace {

std::string key_of(const Tally& tally) {
  return tally.connection ? std::to_string(tally.connection->id) : tally.name;
}

/// A tally that is new since `before` started from zero.
void add_flows(std::vector<Flow>& flows, const TargetInfo& target, const std::vector<Tally>& now,
               const std::vector<Tally>& before, double seconds) {
  std::map<std::string, Tally> earlier;
  for (const Tally& tally : before) earlier.emplace(key_of(tally), tally);
  for (const Tally& tally : now) {
    const Tally& old = earlier[key_of(tally)];
    const auto rate = [&](std::uint64_t Tally::* counter) {
      if (seconds <= 0 || tally.*counter < old.*counter) return 0.0;
      return static_cast<double>(tally.*counter - old.*counter) / seconds;
    };
    flows.push_back({target, tally, rate(&Tally::calls), rate(&Tally::errors),
                     rate(&Tally::bytes_in), rate(&Tally::bytes_out),
                     tally.latency.since(old.latency)});
  }
}

void sort_busiest_first(std::vector<Flow>& flows) {
  std::ranges::sort(flows, std::greater{}, [](const Flow& flow) {
    // The names keep equal rows from changing places between refreshes.
    return std::tie(flow.calls, flow.tally.queued, flow.tally.calls, flow.target.instance,
                    flow.tally.name);
  });
}

/// Only the local families tell.
bool is_from_this_process(const Tally& connection) {
  return (connection.name + " ").starts_with("pid " + std::to_string(::getpid()) + " ");
}

}  // namespace

Activity ActivityMeter::read() {
  std::vector<TargetInfo> targets = explorer_.targets();
  std::erase_if(targets, [this](const TargetInfo& target) {
    return !target.is_enabled || !target.is_among(explorer_.options().words);
  });
  Activity activity;
  // Those that are known to keep no counters take no connection, and so no place.
  const std::set<std::string> known = std::exchange(without_counters_, {});
  std::erase_if(targets, [&](const TargetInfo& target) {
    return known.contains(target.instance) && without_counters_.insert(target.instance).second;
  });
  activity.targets_left_out = targets.size() - std::min(targets.size(), most_targets);
  targets.resize(targets.size() - activity.targets_left_out);

  std::vector<std::string> instances(targets.size());
  std::ranges::transform(targets, instances.begin(), &TargetInfo::instance);
  // Taken first, since a target that is slow to answer says nothing of when the others did.
  const auto now = Clock::now();
  auto results = reader_.read(explorer_, instances);

  std::map<std::string, Reading> readings;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const TargetInfo& target = targets[i];
    if (results[i] && !results[i]->has_counters) {
      without_counters_.insert(target.instance);
    } else if (!results[i]) {
      activity.silent_targets.push_back(target.class_name);
    } else {
      TargetCounters& counters = *results[i];
      std::erase_if(counters.methods, std::not_fn(shows_work));
      std::erase_if(counters.connections, is_from_this_process);
      const Reading& last =
          last_readings_.try_emplace(target.instance, Reading{now, {}}).first->second;
      const double seconds = std::chrono::duration<double>(now - last.time).count();
      add_flows(activity.methods, target, counters.methods, last.counters.methods, seconds);
      add_flows(activity.connections, target, counters.connections, last.counters.connections,
                seconds);
      readings.emplace(target.instance, Reading{now, std::move(counters)});
    }
  }
  activity.targets_without_counters = without_counters_.size();
  activity.targets_read = readings.size();
  last_readings_ = std::move(readings);
  sort_busiest_first(activity.methods);
  sort_busiest_first(activity.connections);
  return activity;
}

}  // namespace xipc::tools
