#include "libxipc/rib/route_ledger.hh"

#include <algorithm>
#include <utility>

namespace xipc {

template <typename A>
void RouteLedger<A>::add(const IpRoute<A>& route) {
  const Index index = entry_for(route.network);
  Entry& entry = entries_[index];
  if (entry.is_wanted && route_of(entry) == route && !entry.is_refused) return;
  if (entry.is_wanted) leave_hop(index);
  join_hop(index, route.next_hop);
  entry.metric = route.metric;
  outdate(index);
}

template <typename A>
bool RouteLedger<A>::remove(const Network& network) {
  const auto found = by_network_.find(network);
  if (found == by_network_.end() || !entries_[*found].is_wanted) return false;
  leave_hop(*found);
  outdate(*found);
  return true;
}

template <typename A>
void RouteLedger<A>::set_connected(const Network& subnet, bool is_connected) {
  if (is_connected) {
    subnets_.insert(subnet);
  } else {
    subnets_.erase(subnet);
  }
  for (auto next = hops_.lower_bound(subnet.address());
       next != hops_.end() && subnet.contains(next->first); ++next) {
    auto& [address, hop] = *next;
    const auto length = subnet_length_of(address);
    if (std::exchange(hop.subnet_length, length) == length) continue;
    for (const Index index : hop.entries) outdate(index);
  }
}

template <typename A>
void RouteLedger<A>::start_over() {
  subnets_.clear();
  queue_.clear();
  for (auto& [address, hop] : hops_) hop.subnet_length.reset();
  for (Index index = 0; index < entries_.size(); ++index) {
    Entry& entry = entries_[index];
    if (!entry.is_wanted && !entry.is_held && !entry.is_queued && !entry.is_in_flight) continue;
    entry.is_held = entry.is_queued = entry.is_in_flight = false;
    outdate(index);
  }
}

template <typename A>
auto RouteLedger<A>::next_call() -> std::optional<Call> {
  while (!queue_.empty()) {
    const Index index = queue_.front();
    queue_.pop_front();
    Entry& entry = entries_[index];
    entry.is_queued = false;
    if (const auto kind = call_needed_by(entry)) {
      entry.is_in_flight = true;
      entry.is_outdated = false;
      return Call{{*kind, index}, route_of(entry)};
    }
    review(index);
  }
  return std::nullopt;
}

template <typename A>
auto RouteLedger<A>::probe() -> std::optional<Call> {
  std::optional<Index> oldest;
  for (Index index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    if (!entry.is_held || entry.is_in_flight || entry.is_queued) continue;
    if (!oldest || entry.added_at < entries_[*oldest].added_at) oldest = index;
  }
  if (!oldest) return std::nullopt;
  entries_[*oldest].is_in_flight = true;
  return Call{{RouteCallKind::probe, *oldest}, route_of(entries_[*oldest])};
}

template <typename A>
void RouteLedger<A>::take_answer(RouteCallId call, const std::string* refusal) {
  Entry& entry = entries_[call.entry];
  entry.is_in_flight = false;
  entry.is_held = refusal == nullptr && call.kind != RouteCallKind::remove;
  if (call.kind == RouteCallKind::add) {
    entry.added_at = ++routes_added_;
    entry.is_refused = refusal != nullptr && !entry.is_outdated;
    if (entry.is_refused) refusals_[call.entry] = *refusal;
  }
  review(call.entry);
}

template <typename A>
std::optional<RouteStatus<A>> RouteLedger<A>::find(const Network& network) const {
  const auto found = by_network_.find(network);
  if (found == by_network_.end() || !entries_[*found].is_wanted) return std::nullopt;
  return status_of(*found);
}

template <typename A>
std::vector<RouteStatus<A>> RouteLedger<A>::list(std::size_t most,
                                                 const std::optional<Network>& after) const {
  std::vector<std::pair<Network, Index>> chosen;
  for (Index index = 0; index < entries_.size(); ++index) {
    const Entry& entry = entries_[index];
    if (entry.is_wanted && (!after || *after < entry.network)) {
      chosen.emplace_back(entry.network, index);
    }
  }
  const auto page = std::span(chosen).first(std::min(most, chosen.size()));
  std::partial_sort(chosen.data(), page.data() + page.size(), chosen.data() + chosen.size());
  std::vector<RouteStatus<A>> routes;
  routes.reserve(page.size());
  for (const auto& [network, index] : page) routes.push_back(status_of(index));
  return routes;
}

template <typename A>
auto RouteLedger<A>::entry_for(const Network& network) -> Index {
  if (const auto found = by_network_.find(network); found != by_network_.end()) return *found;
  auto index = static_cast<Index>(entries_.size());
  if (free_entries_.empty()) {
    entries_.emplace_back();
  } else {
    index = free_entries_.back();
    free_entries_.pop_back();
  }
  entries_[index] = {.network = network};
  by_network_.insert(index);
  return index;
}

template <typename A>
void RouteLedger<A>::join_hop(Index index, const A& next_hop) {
  const auto [hop, is_new] = hops_.try_emplace(next_hop);
  if (is_new) hop->second.subnet_length = subnet_length_of(next_hop);
  Entry& entry = entries_[index];
  entry.is_wanted = true;
  entry.hop = hop;
  entry.place_in_hop = static_cast<Index>(hop->second.entries.size());
  hop->second.entries.push_back(index);
  ++count_of(entry.state);
}

template <typename A>
void RouteLedger<A>::leave_hop(Index index) {
  Entry& entry = entries_[index];
  entry.is_wanted = false;
  --count_of(entry.state);
  std::vector<Index>& siblings = entry.hop->second.entries;
  siblings[entry.place_in_hop] = siblings.back();
  entries_[siblings.back()].place_in_hop = entry.place_in_hop;
  siblings.pop_back();
  if (siblings.empty()) hops_.erase(entry.hop);
}

template <typename A>
std::optional<unsigned> RouteLedger<A>::subnet_length_of(const A& next_hop) const {
  for (unsigned length = A::bits + 1; length-- > 0;) {
    if (subnets_.contains(Network(next_hop, length))) return length;
  }
  return std::nullopt;
}

template <typename A>
void RouteLedger<A>::outdate(Index index) {
  Entry& entry = entries_[index];
  if (entry.is_refused) refusals_.erase(index);
  entry.is_refused = false;
  entry.is_outdated = true;
  review(index);
}

/// Counts it, queues it or frees it, as its flags now say.
template <typename A>
void RouteLedger<A>::review(Index index) {
  Entry& entry = entries_[index];
  if (entry.is_wanted) {
    --count_of(entry.state);
    if (!entry.hop->second.subnet_length) {
      entry.state = RouteState::unreachable;
    } else if (entry.is_refused) {
      entry.state = RouteState::refused;
    } else {
      entry.state = entry.is_held && !entry.is_outdated ? RouteState::in_rib : RouteState::waiting;
    }
    ++count_of(entry.state);
  }
  if (entry.is_queued || entry.is_in_flight) return;
  if (call_needed_by(entry)) {
    entry.is_queued = true;
    queue_.push_back(index);
  } else if (!entry.is_wanted) {
    release(index);
  }
}

template <typename A>
void RouteLedger<A>::release(Index index) {
  by_network_.erase(index);
  free_entries_.push_back(index);
  if (!by_network_.empty()) return;
  by_network_.rehash(0);
  entries_ = std::deque<Entry>();
  free_entries_ = std::vector<Index>();
}

template <typename A>
std::size_t& RouteLedger<A>::count_of(RouteState state) {
  if (state == RouteState::in_rib) return counts_.in_rib;
  if (state == RouteState::waiting) return counts_.waiting;
  return state == RouteState::unreachable ? counts_.unreachable : counts_.refused;
}

template <typename A>
RouteStatus<A> RouteLedger<A>::status_of(Index index) const {
  const Entry& entry = entries_[index];
  RouteStatus<A> status{route_of(entry), entry.state};
  switch (entry.state) {
    case RouteState::in_rib:
      status.text = "in the RIB";
      break;
    case RouteState::waiting:
      status.text = "on its way to the RIB";
      break;
    case RouteState::unreachable:
      status.text = "waiting for a link to the next hop";
      break;
    case RouteState::refused:
      status.text = "refused by the RIB: " + printable(refusals_.at(index));
      break;
  }
  return status;
}

template <typename A>
std::optional<RouteCallKind> RouteLedger<A>::call_needed_by(const Entry& entry) {
  if (!entry.is_wanted || !entry.hop->second.subnet_length) {
    return entry.is_held ? std::optional(RouteCallKind::remove) : std::nullopt;
  }
  if (!entry.is_held) return entry.is_refused ? std::nullopt : std::optional(RouteCallKind::add);
  return entry.is_outdated ? std::optional(RouteCallKind::replace) : std::nullopt;
}

template <typename A>
IpRoute<A> RouteLedger<A>::route_of(const Entry& entry) {
  return {entry.network, entry.is_wanted ? entry.hop->first : A(), entry.metric};
}

template class RouteLedger<Ipv4>;
template class RouteLedger<Ipv6>;

}  // namespace xipc
