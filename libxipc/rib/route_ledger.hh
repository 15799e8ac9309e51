#pragma once

// The routes of one address family that a program wants, what the RIB holds of them, and the calls
// that would close the gap. It does no I/O.
//
// The RIB keeps a route when its link goes down, but the kernel does not, and nothing gives it
// back. So a route is withdrawn when the connected subnet of its next hop goes, and is sent again
// whenever that subnet changes. Routes are filed under their next hops, so that this costs only for
// those.
//
// A route has one call in flight at most. Changes that come meanwhile mark it as outdated, and
// however many they are, one more call follows.

#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libxipc/rib/ip_route.hh"

namespace xipc {

/// A `probe` replaces a route with itself, which fails only if the RIB has lost it.
enum class RouteCallKind : std::uint8_t { add, replace, remove, probe };

struct RouteCallId {
  RouteCallKind kind = RouteCallKind::add;
  std::uint32_t entry = 0;
};

template <typename A>
class RouteLedger {
 public:
  using Network = Prefix<A>;

  struct Call {
    RouteCallId id;
    IpRoute<A> route;
  };

  RouteLedger() = default;
  RouteLedger(const RouteLedger&) = delete;
  RouteLedger& operator=(const RouteLedger&) = delete;

  void add(const IpRoute<A>& route);
  bool remove(const Network& network);

  void set_connected(const Network& subnet, bool is_connected);

  /// The RIB holds nothing, no subnet is known, and no call in flight will be answered.
  void start_over();

  /// The call is then in flight.
  std::optional<Call> next_call();

  /// The RIB drops a table's routes all at once, so the oldest speaks for the rest. If this call is
  /// refused, start over.
  std::optional<Call> probe();

  /// `refusal` is the RIB's note, or null for success.
  void take_answer(RouteCallId call, const std::string* refusal);

  [[nodiscard]] std::optional<RouteStatus<A>> find(const Network& network) const;
  [[nodiscard]] std::vector<RouteStatus<A>> list(std::size_t most,
                                                 const std::optional<Network>& after) const;
  [[nodiscard]] const RouteCounts& counts() const { return counts_; }

 private:
  using Index = std::uint32_t;

  struct Hop {
    /// The length of the longest connected subnet that holds it.
    std::optional<unsigned> subnet_length;
    std::vector<Index> entries;
  };
  using Hops = std::map<A, Hop>;

  /// One that is neither wanted, held, queued nor in flight is free.
  struct Entry {
    Network network{};
    /// Under which it is counted, if it is wanted.
    RouteState state = RouteState::waiting;
    bool is_wanted : 1 = false;
    bool is_held : 1 = false;
    bool is_outdated : 1 = false;
    bool is_refused : 1 = false;
    bool is_queued : 1 = false;
    bool is_in_flight : 1 = false;
    std::uint32_t metric = 0;
    Index place_in_hop = 0;
    /// Valid while it is wanted.
    typename Hops::iterator hop{};
    /// Orders the routes by when the RIB took them.
    std::uint64_t added_at = 0;
  };

  /// Hashes and compares indices by their networks, which are thus stored only once.
  struct ByNetwork {
    using is_transparent = void;

    [[nodiscard]] const Network& of(Index index) const { return (*entries)[index].network; }
    [[nodiscard]] static const Network& of(const Network& network) { return network; }
    std::size_t operator()(const auto& key) const { return std::hash<Network>()(of(key)); }
    bool operator()(const auto& one, const auto& other) const { return of(one) == of(other); }

    const std::deque<Entry>* entries;
  };

  Index entry_for(const Network& network);
  void join_hop(Index index, const A& next_hop);
  void leave_hop(Index index);
  [[nodiscard]] std::optional<unsigned> subnet_length_of(const A& next_hop) const;
  void outdate(Index index);
  void review(Index index);
  void release(Index index);
  std::size_t& count_of(RouteState state);
  [[nodiscard]] RouteStatus<A> status_of(Index index) const;
  static std::optional<RouteCallKind> call_needed_by(const Entry& entry);
  static IpRoute<A> route_of(const Entry& entry);

  std::deque<Entry> entries_;
  std::vector<Index> free_entries_;
  boost::unordered_flat_set<Index, ByNetwork, ByNetwork> by_network_{0, ByNetwork{&entries_},
                                                                     ByNetwork{&entries_}};
  Hops hops_;
  std::set<Network> subnets_;
  std::deque<Index> queue_;
  std::map<Index, std::string> refusals_;
  RouteCounts counts_;
  std::uint64_t routes_added_ = 0;
};

}  // namespace xipc
