#pragma once

// A RouteTable's life: follow the RIB, claim a distance, fill the two families' tables, and start
// over whenever what the RIB holds is in doubt.
//
// A RIB can drop the routes, or its news of links, without a word. It empties the table when it
// hears of our death, which may be long after we have registered again. It ends a feed when we
// leave a call unanswered. So after a loss of the finder, and after any time in which this process
// did not run, the table is checked, at growing intervals. A check disturbs one route, and the rest
// stay.

#include <chrono>
#include <memory>
#include <optional>

#include "interfaces/rib_routes_xif.hh"
#include "libxipc/base/callback_list.hh"
#include "libxipc/rib/distance.hh"
#include "libxipc/rib/family_table.hh"
#include "libxipc/rib/route_table.hh"

namespace xipc {

class RouteTable::Core : public std::enable_shared_from_this<Core> {
 public:
  Core(Module& module, RouteTableOptions options);

  /// For the table's destruction, which one of its observers may bring about.
  void close() {
    observers_.clear();
    withdraw();
  }

  /// Makes the calls that are due and tells the program, from a later handler.
  void note_change();

  template <typename A>
  FamilyTable<A>& family() {
    if constexpr (std::is_same_v<A, Ipv4>) {
      return ipv4_;
    } else {
      return ipv6_;
    }
  }

  /// What overrides the ledger's word on each route of the family, if anything.
  template <typename A>
  std::optional<RouteStatus<A>> common_status() {
    const auto table = state();
    if (table) return family<A>().common_status();
    return RouteStatus<A>{.text = printable(table.error().note)};
  }

  [[nodiscard]] Result<OpenTable> state() const;
  Subscription on_change(UniqueFunction<void()> callback) {
    return observers_.add(std::move(callback));
  }

 private:
  using Step = UniqueFunction<void()>;

  FamilyTableEvents family_events();
  void for_each_family(auto action) {
    action(ipv4_);
    action(ipv6_);
  }

  void take_rib(const std::string& instance);
  void pause();
  /// Nothing is sent after this.
  void withdraw();
  void open();
  void fail(const Error& reason);
  void confirm_registration(Step next);
  void empty_tables(UniqueFunction<void(const Result<void>&)> done);
  void claim_distance(std::optional<std::uint32_t> claimed);
  void take_distances(const Distances& known, std::optional<std::uint32_t> claimed);

  void send_routes();
  void doubt();
  void check_after(Duration delay);
  void watch_for_stalls();

  Router& router_;
  EventLoop loop_;
  RouteTableOptions options_;
  FamilyTable<Ipv4> ipv4_;
  FamilyTable<Ipv6> ipv6_;

  std::optional<xif::rib_v0_1::Client> rib_;
  /// False while the RIB has gone, or while another instance may have our name.
  bool may_call_ = false;
  Result<OpenTable> table_;
  std::uint64_t tables_opened_ = 0;
  Round round_;
  Duration retry_delay_{};
  Timer retry_timer_;
  Timer check_timer_;
  Timer stall_timer_;

  bool is_change_posted_ = false;
  bool awaits_room_ = false;
  CallbackList<> observers_;
  Subscription following_;
  Subscription stopping_;
};

}  // namespace xipc
