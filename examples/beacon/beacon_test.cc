#include "beacon.hh"

#include <gtest/gtest.h>

#include <libxipc/testbed.hh>

using Routes = xipc::StandInRib::Routes;

struct BeaconTest : testing::Test {
  BeaconTest() { bed.await_ready(module.router()); }

  xipc::Result<void> add_route(const char* network, const char* next_hop) {
    const beacon::AddRouteArgs args{*xipc::Ipv4Net::parse(network), *xipc::Ipv4::parse(next_hop)};
    return bed.await([&](auto done) { client.add_route(args, done); });
  }

  bool kernel_gets(const Routes& routes) {
    return bed.run_until([&] { return rib.routes() == routes; });
  }

  xipc::Testbed bed;
  xipc::Module module{bed.io(), "beacon", {.router = bed.options()}};
  Beacon target{module};
  xipc::Router ribs_router{bed.io(), "rib", bed.options()};
  xipc::StandInRib rib{ribs_router};
  xipc::Router manager{bed.io(), "manager", bed.options()};
  beacon::Client client{manager, "beacon"};
};

TEST_F(BeaconTest, RefusesARouteWithNoNextHop) {
  EXPECT_EQ(add_route("198.51.100.0/24", "0.0.0.0").error().note, "0.0.0.0 is no next hop");
}

TEST_F(BeaconTest, HasItsRouteInTheKernelWheneverTheLinkIsUp) {
  ASSERT_TRUE(add_route("198.51.100.0/24", "192.0.2.1"));
  for (int flap = 0; flap < 2; ++flap) {
    rib.set_link("192.0.2.0/24", true);
    EXPECT_TRUE(kernel_gets({{"198.51.100.0/24", "192.0.2.1"}}));
    rib.set_link("192.0.2.0/24", false);
  }
}

TEST_F(BeaconTest, WithdrawsItsRoutesAtTheEnd) {
  rib.set_link("192.0.2.0/24", true);
  ASSERT_TRUE(add_route("198.51.100.0/24", "192.0.2.1"));
  ASSERT_TRUE(kernel_gets({{"198.51.100.0/24", "192.0.2.1"}}));
  module.stop();
  EXPECT_TRUE(kernel_gets({}));
}
