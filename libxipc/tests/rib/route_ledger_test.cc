#include "libxipc/rib/route_ledger.hh"

#include <gtest/gtest.h>

#include "libxipc/tests/support/properties.hh"

namespace xipc {
namespace {

using Ledger = RouteLedger<Ipv4>;

Ipv4Net network(std::uint32_t number) {
  return {Ipv4::from_integer((10U << 24) + (number << 8)), 24};
}
Ipv4 host_on(std::uint32_t link, std::uint32_t host = 1) {
  return Ipv4::from_integer((172U << 24) + (link << 8) + host);
}
Ipv4Net subnet(std::uint32_t link, unsigned length = 24) { return {host_on(link), length}; }

/// A RIB and a kernel, with the three queues between them and the ledger.
class RibModel {
 public:
  void want(const Ipv4Route& route) {
    wanted_[route.network] = route;
    ledger_.add(route);
  }

  void drop(const Ipv4Net& unwanted) {
    RC_ASSERT(ledger_.remove(unwanted) == (wanted_.erase(unwanted) != 0));
  }

  void toggle(const Ipv4Net& link) {
    const bool is_up = links_.insert(link).second;
    if (!is_up) {
      links_.erase(link);
      for (auto& [key, held] : held_) held.is_in_kernel &= held.link != link;
    }
    news_.emplace_back(link, is_up);
  }

  /// As on hearing of our death.
  void lose_routes() { held_.clear(); }

  void restart() {
    held_.clear();
    calls_.clear();
    answers_.clear();
    news_.clear();
    ledger_.start_over();
    for (const Ipv4Net& link : links_) news_.emplace_back(link, true);
  }

  bool send(bool is_probe = false) {
    const auto call = is_probe ? ledger_.probe() : ledger_.next_call();
    if (call) calls_.push_back(*call);
    return call.has_value();
  }

  bool serve() {
    if (calls_.empty()) return false;
    const auto [id, route] = calls_.front();
    calls_.pop_front();
    bool is_done = id.kind == RouteCallKind::add || held_.erase(route.network) != 0;
    if (is_done && id.kind != RouteCallKind::remove) {
      const auto link = link_to(route.next_hop);
      // XORP's RIB would say "okay" to a second route, and drop it.
      RC_ASSERT(!held_.contains(route.network));
      if (link) held_[route.network] = {route, *link};
      is_done = link.has_value();
    }
    answers_.emplace_back(id, is_done);
    return true;
  }

  bool answer() {
    if (answers_.empty()) return false;
    const auto [id, is_done] = answers_.front();
    answers_.pop_front();
    const std::string note = "no";
    if (id.kind == RouteCallKind::probe && !is_done) {
      restart();
    } else {
      ledger_.take_answer(id, is_done ? nullptr : &note);
    }
    return true;
  }

  bool tell_news() {
    if (news_.empty()) return false;
    ledger_.set_connected(news_.front().first, news_.front().second);
    news_.pop_front();
    return true;
  }

  void settle() {
    while (send() || serve() || answer() || tell_news()) {
    }
  }

  void check_counts() const { RC_ASSERT(ledger_.counts().total() == wanted_.size()); }

  void check_outcome() const {
    std::size_t reachable = 0;
    for (const auto& [key, route] : wanted_) {
      const auto link = link_to(route.next_hop);
      const auto status = ledger_.find(key);
      RC_ASSERT(status.has_value() && status->route == route);
      RC_ASSERT(bool(status->state == (link ? RouteState::in_rib : RouteState::unreachable)));
      if (!link) continue;
      ++reachable;
      RC_ASSERT(held_.contains(key));
      RC_ASSERT(bool(held_.at(key).route == route && held_.at(key).is_in_kernel));
    }
    RC_ASSERT(held_.size() == reachable);
    RC_ASSERT(ledger_.counts().in_rib == reachable);
    RC_ASSERT(ledger_.list(SIZE_MAX, {}).size() == wanted_.size());
  }

 private:
  struct Held {
    Ipv4Route route;
    Ipv4Net link;
    bool is_in_kernel = true;
  };

  [[nodiscard]] std::optional<Ipv4Net> link_to(const Ipv4& next_hop) const {
    std::optional<Ipv4Net> best;
    for (const Ipv4Net& link : links_) {
      if (link.contains(next_hop) && (!best || link.length() > best->length())) best = link;
    }
    return best;
  }

  Ledger ledger_;
  std::map<Ipv4Net, Ipv4Route> wanted_;
  std::set<Ipv4Net> links_;
  std::map<Ipv4Net, Held> held_;
  std::deque<Ledger::Call> calls_;
  std::deque<std::pair<RouteCallId, bool>> answers_;
  std::deque<std::pair<Ipv4Net, bool>> news_;
};

TEST(RouteLedger, EndsWithJustTheReachableRoutesInTheKernelWhateverHappens) {
  test::check_seeded(
      [] {
        RibModel model;
        for (const std::uint32_t step : test::any_script()) {
          const std::uint32_t choice = step / 32;
          const std::uint32_t action = step % 32;
          if (action < 6) {
            model.want({network(choice % 6), host_on(choice / 6 % 3, 1 + (choice / 18 % 2)),
                        choice / 36 % 2});
          } else if (action < 8) {
            model.drop(network(choice % 6));
          } else if (action < 11) {
            model.toggle(choice % 4 == 3 ? subnet(0, 16) : subnet(choice % 4));
          } else if (action == 11 && choice % 4 < 2) {
            choice % 4 == 0 ? model.restart() : model.lose_routes();
          } else if (action < 17) {
            model.send(action == 11);
          } else {
            action < 22 ? model.serve() : action < 27 ? model.answer() : model.tell_news();
          }
          model.check_counts();
        }
        model.settle();
        model.send(true);
        model.settle();
        model.check_outcome();
      },
      2000);
}

std::size_t answer_all(Ledger& ledger, const std::string* refusal = nullptr) {
  std::size_t calls = 0;
  for (; const auto call = ledger.next_call(); ++calls) ledger.take_answer(call->id, refusal);
  return calls;
}

TEST(RouteLedger, MakesCallsOnlyForTheRoutesThatAFlapTouches) {
  Ledger ledger;
  for (const std::uint32_t link : {0, 1}) ledger.set_connected(subnet(link), true);
  for (std::uint32_t i = 0; i < 1000; ++i) ledger.add({network(i), host_on(i < 7 ? 1 : 0)});
  EXPECT_EQ(answer_all(ledger), 1000U);

  ledger.set_connected(subnet(1), false);
  EXPECT_EQ(ledger.counts(), (RouteCounts{.in_rib = 993, .unreachable = 7}));
  EXPECT_EQ(answer_all(ledger), 7U);
  ledger.set_connected(subnet(1), true);
  ledger.set_connected(subnet(0, 16), true);
  ledger.add({network(500), host_on(0)});
  EXPECT_EQ(answer_all(ledger), 7U);
}

TEST(RouteLedger, KeepsARefusalUntilSomethingChanges) {
  Ledger ledger;
  ledger.set_connected(subnet(0), true);
  ledger.add({network(0), host_on(0)});
  const std::string note = "not\nnow";
  EXPECT_EQ(answer_all(ledger, &note), 1U);
  EXPECT_EQ(ledger.find(network(0))->text, "refused by the RIB: not\\x0anow");
  ledger.add({network(0), host_on(0)});
  EXPECT_EQ(answer_all(ledger), 1U);
  EXPECT_EQ(ledger.find(network(0))->text, "in the RIB");
}

TEST(RouteLedger, ListsItsRoutesInPages) {
  Ledger ledger;
  for (const std::uint32_t i : {3, 0, 4, 1, 2}) ledger.add({network(i), host_on(0)});
  const auto page = ledger.list(2, network(1));
  ASSERT_EQ(page.size(), 2U);
  EXPECT_EQ(page[0].route.network, network(2));
  EXPECT_EQ(page[1].route.network, network(3));
  EXPECT_TRUE(ledger.list(2, network(4)).empty());
}

}  // namespace
}  // namespace xipc
