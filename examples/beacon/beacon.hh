#pragma once

#include <libxipc/route_table.hh>

#include "beacon_xif.hh"

namespace beacon = beacon_v0_1;

/// Keeps the routes that it is configured with in the RIB.
class Beacon : public beacon::Target {
 public:
  explicit Beacon(xipc::Module& module)
      : Target(module.router()), routes_(module, {.distance = 190}) {}

  xipc::Result<void> add_route(const beacon::AddRouteArgs& args) override {
    if (args.next_hop == xipc::Ipv4()) return xipc::command_failed("0.0.0.0 is no next hop");
    routes_.add({.network = args.network, .next_hop = args.next_hop});
    return {};
  }

  xipc::Result<void> delete_route(const beacon::DeleteRouteArgs& args) override {
    routes_.remove(args.network);
    return {};
  }

  xipc::Result<beacon::GetRoutesReply> get_routes() override {
    beacon::GetRoutesReply reply;
    for (const auto& status : routes_.ipv4_routes()) {
      reply.network.push_back(status.route.network);
      reply.next_hop.push_back(status.route.next_hop);
      reply.state.push_back(status.text);
    }
    return reply;
  }

 private:
  xipc::RouteTable routes_;
};
