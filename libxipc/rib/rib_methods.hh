#pragma once

// The RIB has each method twice. These let one template serve both address families.

#include "interfaces/rib_routes_xif.hh"

namespace xipc {

template <typename A>
struct RibMethods;

template <>
struct RibMethods<Ipv4> {
  using AddTable = xif::rib_v0_1::AddIgpTable4Method;
  using DeleteTable = xif::rib_v0_1::DeleteIgpTable4Method;
  using AddRoute = xif::rib_v0_1::AddRoute4Method;
  using ReplaceRoute = xif::rib_v0_1::ReplaceRoute4Method;
  using DeleteRoute = xif::rib_v0_1::DeleteRoute4Method;
  using StartFeed = xif::rib_v0_1::RedistEnable4Method;
  using EndFeed = xif::rib_v0_1::RedistDisable4Method;
  using DumpStart = xif::redist4_v0_1::StartingRouteDumpMethod;
  using DumpEnd = xif::redist4_v0_1::FinishingRouteDumpMethod;
  using RouteAdded = xif::redist4_v0_1::AddRouteMethod;
  using RouteDeleted = xif::redist4_v0_1::DeleteRouteMethod;
};

template <>
struct RibMethods<Ipv6> {
  using AddTable = xif::rib_v0_1::AddIgpTable6Method;
  using DeleteTable = xif::rib_v0_1::DeleteIgpTable6Method;
  using AddRoute = xif::rib_v0_1::AddRoute6Method;
  using ReplaceRoute = xif::rib_v0_1::ReplaceRoute6Method;
  using DeleteRoute = xif::rib_v0_1::DeleteRoute6Method;
  using StartFeed = xif::rib_v0_1::RedistEnable6Method;
  using EndFeed = xif::rib_v0_1::RedistDisable6Method;
  using DumpStart = xif::redist6_v0_1::StartingRouteDumpMethod;
  using DumpEnd = xif::redist6_v0_1::FinishingRouteDumpMethod;
  using RouteAdded = xif::redist6_v0_1::AddRouteMethod;
  using RouteDeleted = xif::redist6_v0_1::DeleteRouteMethod;
};

/// Calls a generated method that is named by its type.
template <typename Method, typename Callback>
void call_method(Client& client, const typename Method::Args& args, Callback callback) {
  client.call(Method::name, Args(pack(args)),
              [callback = std::move(callback)](const Result<ArgsView>& reply) mutable {
                callback(reply ? Result<void>() : Result<void>(reply.error()));
              });
}

}  // namespace xipc
