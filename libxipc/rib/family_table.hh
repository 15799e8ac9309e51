#pragma once

// The table of one address family in the RIB: it makes the calls that its ledger asks for, and
// gives that the answers and the connected subnets.
//
// The subnets come from the RIB, as a feed of its table "connected", and not from the FEA. So they
// are exactly those on which the RIB takes a next hop. And the FEA tells its listeners one after
// another, so that a module which stalled would keep the news from the RIB and every protocol.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <functional>
#include "libxipc/base/round.hh"
#include "libxipc/rib/route_ledger.hh"
#include "libxipc/router/remote_method.hh"
#include "libxipc/router/router.hh"

namespace xipc {

struct FamilyTableEvents {
  /// There may be calls to make, and news for the program.
  std::function<void()> changed;
  /// What the RIB holds is no longer known.
  std::function<void(const Error&)> broken;
};

template <typename A>
class FamilyTable {
 public:
  /// Either event may call any member, but must not destroy the table.
  FamilyTable(Router& router, std::string name, FamilyTableEvents events);

  [[nodiscard]] RouteLedger<A>& ledger() { return ledger_; }

  /// Turns to another RIB, which has nothing of ours.
  void use_rib(const std::string& instance);

  /// Ignores the answers and the news that are still to come.
  void forget_calls();

  /// Empties the table, if it was ever opened in this RIB. The calls queue behind any routes in
  /// flight. `done` runs once unless it returns false, which means that there is nothing to do.
  bool withdraw(UniqueFunction<void(const Result<void>&)> done);

  /// Makes calls while there is room, but no more than `most`. It opens the table when it has its
  /// first route. False if there is nothing more to do now.
  bool send_some(std::size_t most);

  /// These find out whether the RIB has dropped the routes, or the feed. That is told as `broken`.
  void check();
  void check_feed();

  [[nodiscard]] bool is_learning_subnets() const { return stage_ == Stage::learning; }

  /// What overrides the ledger's word on each route, if anything.
  [[nodiscard]] std::optional<RouteStatus<A>> common_status() const;

 private:
  enum class Stage : std::uint8_t { closed, learning, open, unavailable };

  struct RouteMethods {
    RemoteMethod add;
    RemoteMethod replace;
    RemoteMethod remove;
  };

  void serve_feed();
  void open();
  void claim(UniqueFunction<void(const Result<void>&)> done);
  void start_feed(UniqueFunction<void(const Result<void>&)> done);
  void end_feed();
  void send(const typename RouteLedger<A>::Call& call);
  void take_answer(RouteCallId call, const Error* error);

  Router& router_;
  std::string name_;
  FamilyTableEvents events_;
  RouteLedger<A> ledger_;
  std::vector<Subscription> feed_methods_;

  std::optional<Client> rib_;
  std::optional<RouteMethods> route_methods_;
  bool was_opened_ = false;
  /// Tells our latest feed from those before it.
  std::string cookie_;
  std::uint64_t feeds_started_ = 0;

  Stage stage_ = Stage::closed;
  bool is_probe_due_ = false;
  std::string why_unavailable_;
  Round round_;
};

}  // namespace xipc
