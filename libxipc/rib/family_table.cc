#include "libxipc/rib/family_table.hh"

#include <array>

#include "libxipc/rib/rib_methods.hh"

namespace xipc {
namespace {

/// XORP's way to say "no tags". Its RIB aborts on an empty list.
constexpr std::array<std::uint32_t, 1> no_policy_tags{0};

constexpr std::string_view connected_table = "connected";

bool is_declined(const Result<void>& answer) {
  return !answer && answer.error().code == ErrorCode::command_failed;
}

/// The RIB empties the table by itself when it hears of this instance's death.
template <typename Method>
typename Method::Args table_args(const std::string& name, const Router& router) {
  return {.protocol = name,
          .target_class = router.class_name(),
          .target_instance = router.instance_name(),
          .unicast = true};
}

}  // namespace

template <typename A>
FamilyTable<A>::FamilyTable(Router& router, std::string name, FamilyTableEvents events)
    : router_(router), name_(std::move(name)), events_(std::move(events)) {
  serve_feed();
}

template <typename A>
void FamilyTable<A>::serve_feed() {
  using Methods = RibMethods<A>;
  const auto hear = [this]<typename Method>(Method /*method*/, auto take) {
    feed_methods_.push_back(
        serve<Method>(router_, [this, take](const auto& args, Responder<void> responder) {
          responder.reply();
          if (args.cookie != cookie_ || (stage_ != Stage::learning && stage_ != Stage::open))
            return;
          take(args);
          events_.changed();
        }));
  };
  hear(typename Methods::DumpStart(), [](const auto& /*args*/) {});
  hear(typename Methods::DumpEnd(), [this](const auto& /*args*/) { stage_ = Stage::open; });
  hear(typename Methods::RouteAdded(),
       [this](const auto& args) { ledger_.set_connected(args.dst, true); });
  hear(typename Methods::RouteDeleted(),
       [this](const auto& args) { ledger_.set_connected(args.dst, false); });
}

template <typename A>
void FamilyTable<A>::use_rib(const std::string& instance) {
  using Methods = RibMethods<A>;
  forget_calls();
  rib_.emplace(router_, instance);
  route_methods_ = {{router_, instance, Methods::AddRoute::name},
                    {router_, instance, Methods::ReplaceRoute::name},
                    {router_, instance, Methods::DeleteRoute::name}};
  was_opened_ = false;
}

template <typename A>
void FamilyTable<A>::forget_calls() {
  round_.start_another();
  if (std::exchange(stage_, Stage::closed) != Stage::closed) ledger_.start_over();
}

template <typename A>
bool FamilyTable<A>::withdraw(UniqueFunction<void(const Result<void>&)> done) {
  using Delete = typename RibMethods<A>::DeleteTable;
  forget_calls();
  if (!was_opened_) return false;
  end_feed();
  // If the RIB took us for dead halfway through, the later routes are in a table with no owner.
  claim([](const Result<void>& /*the next answer tells*/) {});
  call_method<Delete>(*rib_, table_args<Delete>(name_, router_),
                      [done = std::move(done)](const Result<void>& deleted) mutable {
                        done(is_declined(deleted) ? Result<void>() : deleted);
                      });
  return true;
}

template <typename A>
void FamilyTable<A>::open() {
  if (std::is_same_v<A, Ipv6> && name_ == "rip") {
    stage_ = Stage::unavailable;
    why_unavailable_ = "its IPv6 table rip is RIPng's";
    events_.changed();
    return;
  }
  stage_ = Stage::learning;
  is_probe_due_ = false;
  cookie_ = "route_table_" + std::to_string(++feeds_started_);
  const bool was_opened_before = std::exchange(was_opened_, true);
  claim(round_.guard([this, was_opened_before](const Result<void>& claimed) {
    if (claimed) {
      start_feed(round_.guard([this](const Result<void>& started) {
        if (!started) events_.broken(started.error());
      }));
    } else if (std::is_same_v<A, Ipv6> && !was_opened_before &&
               claimed.error().code == ErrorCode::resolve_failed) {
      // A RIB that was built without IPv6 must not cost the IPv4 routes.
      was_opened_ = false;
      stage_ = Stage::unavailable;
      why_unavailable_ = claimed.error().to_string();
      events_.changed();
    } else {
      events_.broken(claimed.error());
    }
  }));
}

/// It leaves the routes of an existing table as they are.
template <typename A>
void FamilyTable<A>::claim(UniqueFunction<void(const Result<void>&)> done) {
  using Add = typename RibMethods<A>::AddTable;
  call_method<Add>(*rib_, table_args<Add>(name_, router_), std::move(done));
}

template <typename A>
void FamilyTable<A>::start_feed(UniqueFunction<void(const Result<void>&)> done) {
  call_method<typename RibMethods<A>::StartFeed>(*rib_,
                                                 {.to_xrl_target = router_.instance_name(),
                                                  .from_protocol = connected_table,
                                                  .unicast = true,
                                                  .cookie = cookie_},
                                                 std::move(done));
}

template <typename A>
void FamilyTable<A>::end_feed() {
  call_method<typename RibMethods<A>::EndFeed>(*rib_,
                                               {.to_xrl_target = router_.instance_name(),
                                                .from_protocol = connected_table,
                                                .unicast = true,
                                                .cookie = cookie_},
                                               [](const Result<void>& /*it may have ended*/) {});
}

template <typename A>
bool FamilyTable<A>::send_some(std::size_t most) {
  if (stage_ == Stage::closed && ledger_.counts().total() != 0) open();
  for (; stage_ == Stage::open; --most) {
    if (most == 0 || !rib_->has_room()) return true;
    auto call = std::exchange(is_probe_due_, false) ? ledger_.probe() : std::nullopt;
    if (!call) call = ledger_.next_call();
    if (!call) break;
    send(*call);
  }
  return false;
}

template <typename A>
void FamilyTable<A>::check() {
  if (stage_ == Stage::unavailable) {
    // A finder that had only just started may have been the cause.
    stage_ = Stage::closed;
    events_.changed();
  }
  if (stage_ == Stage::closed) return;
  claim(round_.guard([this](const Result<void>& claimed) {
    if (!claimed) events_.broken(claimed.error());
  }));
  is_probe_due_ = true;
  events_.changed();
}

template <typename A>
void FamilyTable<A>::check_feed() {
  if (stage_ != Stage::learning && stage_ != Stage::open) return;
  start_feed(round_.guard([this](const Result<void>& started) {
    // The RIB declines to start a feed that it still has.
    if (is_declined(started)) return;
    events_.broken(started ? transport_failed("the RIB had stopped telling of links")
                           : started.error());
  }));
}

template <typename A>
void FamilyTable<A>::send(const typename RouteLedger<A>::Call& call) {
  using Methods = RibMethods<A>;
  const auto& [id, route] = call;
  Completion done =
      round_.guard([this, id = id](const Outcome& outcome) { take_answer(id, outcome.error); });
  bool is_sent = false;
  if (id.kind == RouteCallKind::remove) {
    const typename Methods::DeleteRoute::Args args{
        .protocol = name_, .unicast = true, .network = route.network};
    is_sent = route_methods_->remove.try_call(pack(args), std::move(done));
  } else {
    // To replace a route takes the same arguments.
    const typename Methods::AddRoute::Args args{.protocol = name_,
                                                .unicast = true,
                                                .network = route.network,
                                                .nexthop = route.next_hop,
                                                .metric = route.metric,
                                                .policytags = no_policy_tags};
    RemoteMethod& method =
        id.kind == RouteCallKind::add ? route_methods_->add : route_methods_->replace;
    is_sent = method.try_call(pack(args), std::move(done));
  }
  if (!is_sent) events_.broken({ErrorCode::no_room, "the RIB takes no more calls"});
}

template <typename A>
void FamilyTable<A>::take_answer(RouteCallId call, const Error* error) {
  if (error != nullptr && error->code != ErrorCode::command_failed) {
    events_.broken(*error);
  } else if (error != nullptr && call.kind == RouteCallKind::probe) {
    events_.broken(transport_failed("the RIB took this process for dead, and dropped its routes"));
  } else {
    ledger_.take_answer(call, error != nullptr ? &error->note : nullptr);
    events_.changed();
  }
}

template <typename A>
std::optional<RouteStatus<A>> FamilyTable<A>::common_status() const {
  if (stage_ == Stage::open) return std::nullopt;
  if (stage_ != Stage::unavailable) return RouteStatus<A>{.text = "on its way to the RIB"};
  return RouteStatus<A>{.state = RouteState::refused,
                        .text = "refused by the RIB: " + why_unavailable_};
}

template class FamilyTable<Ipv4>;
template class FamilyTable<Ipv6>;

}  // namespace xipc
