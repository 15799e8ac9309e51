#include "libxipc/route_table.hh"

#include <gmock/gmock.h>

#include "libxipc/testbed.hh"

namespace xipc {
namespace {

using namespace std::chrono_literals;
using Kernel = StandInRib::Routes;
using testing::HasSubstr;

const Ipv4Route first{*Ipv4Net::parse("10.1.0.0/16"), *Ipv4::parse("192.0.2.1")};
const Ipv4Route second{*Ipv4Net::parse("10.2.0.0/16"), *Ipv4::parse("192.0.2.2")};
const Ipv6Route sixth{*Ipv6Net::parse("2001:db8:6::/48"), *Ipv6::parse("2001:db8::1")};

template <typename... Each>
Kernel kernel_with(const Each&... routes) {
  return {{routes.network.to_string(), routes.next_hop.to_string()}...};
}

struct RibProcess {
  explicit RibProcess(Testbed& bed) : router(bed.io(), "rib", bed.options()) {
    rib.set_link("192.0.2.0/24", true);
    rib.set_link("2001:db8::/64", true);
    rib.on_change([this](const std::string& line) { changes.push_back(line); });
  }

  Router router;
  StandInRib rib{router};
  std::vector<std::string> changes;
};

struct TableOwner {
  TableOwner(Testbed& bed, std::string_view name, RouteTableOptions options = {})
      : module(bed.io(), name, {.router = bed.options(), .rejoin_delay = 1ms}),
        table(module, std::move(options)) {}

  Module module;
  RouteTable table;
};

class RouteTableTest : public testing::Test {
 protected:
  bool comes_to(const Kernel& routes) {
    return bed.run_until(
        [&] { return ribs->rib.routes() == routes && table.counts().waiting == 0; });
  }

  Testbed bed;
  std::optional<RibProcess> ribs{std::in_place, bed};
  TableOwner owner{bed, "demo"};
  RouteTable& table = owner.table;
};

TEST_F(RouteTableTest, AddsReplacesAndRemovesRoutesOfBothFamilies) {
  table.add(first);
  table.add(sixth);
  EXPECT_EQ(table.find(first.network)->text, "waiting for the RIB");
  ASSERT_TRUE(comes_to(kernel_with(first, sixth)));
  EXPECT_EQ(table.find(sixth.network)->text, "in the RIB");
  EXPECT_EQ(table.state()->distance, 201U);

  const Ipv4Route moved{first.network, second.next_hop};
  table.add(moved);
  EXPECT_TRUE(table.remove(sixth.network));
  EXPECT_FALSE(table.remove(sixth.network));
  EXPECT_TRUE(comes_to(kernel_with(moved)));
  EXPECT_EQ(table.ipv4_routes().at(0).route, moved);
  EXPECT_TRUE(table.ipv6_routes().empty());
}

TEST_F(RouteTableTest, SaysThatARouteIsOutWhileItsLinkIsDownAndThenPutsItBack) {
  table.add(first);
  table.add(sixth);
  ASSERT_TRUE(comes_to(kernel_with(first, sixth)));
  RouteCounts told;
  const auto changes = table.on_change([&] { told = table.counts(); });
  ribs->rib.set_link("192.0.2.0/24", false);
  ASSERT_TRUE(bed.run_until([&] { return told == RouteCounts{.in_rib = 1, .unreachable = 1}; }));
  EXPECT_EQ(table.find(first.network)->text, "waiting for a link to the next hop");
  ribs->rib.set_link("192.0.2.0/24", true);
  EXPECT_TRUE(comes_to(kernel_with(first, sixth)));
}

TEST_F(RouteTableTest, GivesEachNewRibMoreRoutesThanOneWindowHolds) {
  constexpr std::uint32_t many = 40'000;
  for (std::uint32_t i = 0; i < many; ++i) {
    table.add({Ipv4Net(Ipv4::from_integer(i << 8), 24), first.next_hop});
  }
  for (std::uint64_t life = 1; life <= 2; ++life) {
    ribs.emplace(bed);
    ASSERT_TRUE(bed.run_until([&] { return ribs->changes.size() >= many; }));
    ASSERT_TRUE(bed.run_until([&] { return table.counts().in_rib == many; }));
    EXPECT_EQ(table.state()->number, life);
    EXPECT_EQ(ribs->changes.size(), many);
  }
}

TEST_F(RouteTableTest, LearnsOfAFlapThatItCouldNotBeToldOf) {
  table.add(first);
  table.add(second);
  ASSERT_TRUE(comes_to(kernel_with(first, second)));
  // The RIB then cannot find the module, and ends its feed.
  owner.module.router().set_enabled(false);
  ribs->rib.hold_deaths(true);
  bed.await_ready(owner.module.router());
  bed.await_ready(ribs->router);
  bed.stop_finder();
  ASSERT_TRUE(bed.run_until([&] { return !table.state(); }));
  ribs->rib.set_link("192.0.2.0/24", false);
  ribs->rib.set_link("192.0.2.0/24", true);
  ASSERT_TRUE(bed.run_until([&] { return ribs->router.pending_calls() == 0; }));
  owner.module.router().set_enabled(true);
  bed.start_finder();
  EXPECT_TRUE(comes_to(kernel_with(first, second)));
}

TEST_F(RouteTableTest, WaitsForTheRibToHearOfItsForerunnersDeath) {
  std::optional<TableOwner> crashing(std::in_place, bed, "other", RouteTableOptions{"demo"});
  crashing->table.add(second);
  bed.await_ready(crashing->module.router());
  ASSERT_TRUE(bed.run_until([&] { return ribs->rib.routes() == kernel_with(second); }));

  TableOwner late(bed, "late", {.protocol = "demo"});
  late.table.add(first);
  ASSERT_TRUE(
      bed.run_until([&] { return late.table.find(first.network)->text.starts_with("another"); }));
  EXPECT_EQ(ribs->rib.routes(), kernel_with(second));
  crashing.reset();
  EXPECT_TRUE(comes_to(kernel_with(first)));
}

TEST_F(RouteTableTest, TakesNoOtherProtocolsDistance) {
  TableOwner greedy(bed, "greedy", {.distance = 110});
  greedy.table.add(first);
  ASSERT_TRUE(bed.run_until(
      [&] { return greedy.table.state().error().code == ErrorCode::command_failed; }));
  EXPECT_THAT(greedy.table.find(first.network)->text,
              HasSubstr("belongs to the protocol \"ospf\""));
  EXPECT_EQ(ribs->changes.size(), 0U);
}

TEST_F(RouteTableTest, RefusesTheTablesOfXorpsDaemonsAndASecondTable) {
  for (const char* name : {"static", "connected", "ebgp", "rip"}) {
    EXPECT_THROW(TableOwner(bed, "other", {.protocol = name}), SetupError) << name;
  }
  EXPECT_THROW(TableOwner(bed, "other", {.distance = 255}), SetupError);
  EXPECT_THROW(RouteTable(owner.module, {.protocol = "more"}), SetupError);
}

TEST_F(RouteTableTest, LeavesRipngsTableAlone) {
  TableOwner rip(bed, "rip");
  rip.table.add(first);
  rip.table.add(sixth);
  ASSERT_TRUE(
      bed.run_until([&] { return rip.table.counts() == RouteCounts{.in_rib = 1, .refused = 1}; }));
  EXPECT_EQ(ribs->rib.routes(), kernel_with(first));
}

TEST_F(RouteTableTest, WithdrawsItsRoutesWhenOneOfItsObserversDestroysIt) {
  Module module(bed.io(), "brief", {.router = bed.options()});
  std::optional<RouteTable> brief(std::in_place, module);
  brief->add(first);
  brief
      ->on_change([&] {
        if (brief->counts().in_rib == 1) brief.reset();
      })
      .detach();
  ASSERT_TRUE(bed.run_until([&] { return !brief; }));
  EXPECT_TRUE(comes_to({}));
  EXPECT_EQ(ribs->changes.back(), "delete4 brief 1");
}

}  // namespace
}  // namespace xipc
