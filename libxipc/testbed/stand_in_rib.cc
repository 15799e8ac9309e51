#include "libxipc/testbed/stand_in_rib.hh"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "libxipc/base/round.hh"
#include "libxipc/rib/rib_methods.hh"

namespace xipc {
namespace stand_in {

using DistanceMap = std::map<std::string, std::uint32_t, std::less<>>;

/// What the two families share.
struct RibContext {
  /// XORP's RIB would abort, or would silently do nothing. The exception leaves the io_context.
  void require(bool holds, const char* rule) const {
    if (holds) return;
    const std::logic_error fault(std::string("a rule of the RIB is broken: ") + rule);
    EventLoop(router.context()).rethrow_later(std::make_exception_ptr(fault));
    throw std::logic_error(fault);
  }

  void tell(const std::string& line) {
    if (on_change) on_change(line);
  }

  template <typename Method>
  void offer(auto handler) {
    methods.push_back(serve<Method>(
        router, [handler](const auto& args, auto responder) { responder.reply(handler(args)); }));
  }

  Router& router;
  DistanceMap distances{{"connected", 0}, {"static", 1}, {"ospf", 110}, {"rip", 120}};
  UniqueFunction<void(const std::string&)> on_change{};
  std::vector<Subscription> methods{};
};

template <typename A>
class FamilyTables {
 public:
  explicit FamilyTables(RibContext& rib) : rib_(rib) {
    rib.offer<typename Methods::AddTable>([this](const auto& args) { return this->open(args); });
    rib.offer<typename Methods::DeleteTable>([this](const auto& args) {
      return clear(args.target_instance, A::bits == 32 ? "delete4" : "delete6");
    });
    rib.offer<typename Methods::AddRoute>(
        [this](const auto& args) { return this->add("add", args); });
    rib.offer<typename Methods::ReplaceRoute>([this](const auto& args) {
      const auto removed = this->remove(args);
      return removed ? add("replace", args) : removed;
    });
    rib.offer<typename Methods::DeleteRoute>([this](const auto& args) {
      auto removed = remove(args);
      if (removed) rib_.tell(fmt::format("remove {} {}", args.protocol, args.network));
      return removed;
    });
    rib.offer<typename Methods::StartFeed>(
        [this](const auto& args) { return this->start_feed(args); });
    rib.offer<typename Methods::EndFeed>([this](const auto& args) {
      feeds_.erase(Feed(args.to_xrl_target, args.cookie));
      return Result<void>();
    });
  }

  void set_link(const Prefix<A>& subnet, bool is_up) {
    if (!(is_up ? links_.insert(subnet).second : links_.erase(subnet) != 0)) return;
    for (const Feed& feed : feeds_) {
      is_up ? send<typename Methods::RouteAdded>(feed, {.dst = subnet})
            : send<typename Methods::RouteDeleted>(feed, {.dst = subnet});
    }
    if (is_up) return;
    for (auto& [protocol, table] : tables_) {
      for (auto& [network, route] : table.routes) route.is_in_kernel &= route.link != subnet;
    }
  }

  /// Any one user's leaving empties the whole table.
  Result<void> clear(std::string_view user, std::string_view cause) {
    for (auto& [protocol, table] : tables_) {
      if (table.users.erase(std::string(user)) == 0) continue;
      rib_.tell(fmt::format("{} {} {}", cause, protocol, std::exchange(table.routes, {}).size()));
      return {};
    }
    return command_failed("no such table");
  }

  [[nodiscard]] bool has_routes(std::string_view protocol) const {
    const auto table = tables_.find(protocol);
    return table != tables_.end() && !table->second.routes.empty();
  }

  void add_routes_to(StandInRib::Routes& routes) const {
    for (const auto& [protocol, table] : tables_) {
      for (const auto& [network, route] : table.routes) {
        if (route.is_in_kernel) routes.emplace(network.to_string(), route.next_hop.to_string());
      }
    }
  }

 private:
  using Methods = RibMethods<A>;
  /// Its target and its cookie.
  using Feed = std::pair<std::string, std::string>;

  struct HeldRoute {
    A next_hop;
    Prefix<A> link;
    bool is_in_kernel = true;
  };

  struct Table {
    std::set<std::string> users;
    std::map<Prefix<A>, HeldRoute> routes;
  };

  Result<void> open(const auto& args) {
    const auto own = rib_.distances.find(args.protocol);
    rib_.require(own != rib_.distances.end(), "a new protocol sets its distance first");
    for (const auto& [protocol, table] : tables_) {
      rib_.require(protocol == args.protocol || rib_.distances.at(protocol) != own->second,
                   "one table a distance");
    }
    tables_[std::string(args.protocol)].users.emplace(args.target_instance);
    return {};
  }

  Result<void> add(std::string_view verb, const auto& args) {
    rib_.require(!args.policytags.empty(), "policytags is not empty");
    const auto table = tables_.find(args.protocol);
    if (table == tables_.end()) return command_failed("no such table");
    const auto link = std::find_if(links_.rbegin(), links_.rend(), [&](const auto& subnet) {
      return subnet.contains(args.nexthop);
    });
    if (link == links_.rend()) return command_failed("no connected subnet");
    rib_.require(table->second.routes.emplace(args.network, HeldRoute{args.nexthop, *link}).second,
                 "one route a prefix");
    rib_.tell(fmt::format("{} {} {} {} {}", verb, args.protocol, args.network, args.nexthop,
                          args.metric));
    return {};
  }

  Result<void> remove(const auto& args) {
    const auto table = tables_.find(args.protocol);
    if (table != tables_.end() && table->second.routes.erase(args.network) != 0) return {};
    return command_failed("no such route");
  }

  Result<void> start_feed(const auto& args) {
    const Feed feed(args.to_xrl_target, args.cookie);
    if (args.from_protocol != "connected") return command_failed("only connected is fed here");
    if (!feeds_.insert(feed).second) return command_failed("the feed exists");
    send<typename Methods::DumpStart>(feed, {});
    for (const auto& subnet : links_) send<typename Methods::RouteAdded>(feed, {.dst = subnet});
    send<typename Methods::DumpEnd>(feed, {});
    return {};
  }

  template <typename Method>
  void send(const Feed& feed, typename Method::Args args) {
    args.cookie = feed.second;
    Client target(rib_.router, feed.first);
    call_method<Method>(target, args, life_.guard([this, feed](const Result<void>& answer) {
      if (!answer) feeds_.erase(feed);
    }));
  }

  RibContext& rib_;
  std::set<Prefix<A>> links_;
  std::set<Feed> feeds_;
  std::map<std::string, Table, std::less<>> tables_;
  Round life_;
};

}  // namespace stand_in

class StandInRib::Core {
 public:
  explicit Core(Router& router) : rib{router} {
    namespace methods = xif::rib_v0_1;
    rib.offer<methods::GetProtocolAdminDistancesMethod>([this](const auto& /*args*/) {
      methods::GetProtocolAdminDistancesReply reply;
      for (const auto& [protocol, distance] : rib.distances) {
        reply.protocols.push_back(protocol);
        reply.admin_distances.push_back(distance);
      }
      return reply;
    });
    rib.offer<methods::SetProtocolAdminDistanceMethod>([this](const auto& args) -> Result<void> {
      if (ipv4.has_routes(args.protocol) || ipv6.has_routes(args.protocol)) {
        return command_failed("the table holds routes");
      }
      rib.distances[std::string(args.protocol)] = args.admin_distance;
      return {};
    });
    deaths = router.watch_class("*", [this](const TargetEvent& event) {
      if (!event.is_birth) dead.push_back(event.instance_name);
      act_on_deaths();
    });
  }

  void act_on_deaths() {
    if (holds_deaths) return;
    for (const std::string& instance : std::exchange(dead, {})) {
      std::ignore = ipv4.clear(instance, "death");
      std::ignore = ipv6.clear(instance, "death");
    }
  }

  stand_in::RibContext rib;
  stand_in::FamilyTables<Ipv4> ipv4{rib};
  stand_in::FamilyTables<Ipv6> ipv6{rib};
  bool holds_deaths = false;
  std::vector<std::string> dead;
  Subscription deaths;
};

StandInRib::StandInRib(Router& router) : core_(std::make_unique<Core>(router)) {}

StandInRib::~StandInRib() = default;

void StandInRib::set_link(std::string_view subnet, bool is_up) {
  if (subnet.find(':') == std::string_view::npos) {
    core_->ipv4.set_link(Ipv4Net::parse(subnet).value(), is_up);
  } else {
    core_->ipv6.set_link(Ipv6Net::parse(subnet).value(), is_up);
  }
}

StandInRib::Routes StandInRib::routes() const {
  Routes all;
  core_->ipv4.add_routes_to(all);
  core_->ipv6.add_routes_to(all);
  return all;
}

void StandInRib::on_change(UniqueFunction<void(const std::string&)> callback) {
  core_->rib.on_change = std::move(callback);
}

void StandInRib::hold_deaths(bool is_holding) {
  core_->holds_deaths = is_holding;
  core_->act_on_deaths();
}

}  // namespace xipc
