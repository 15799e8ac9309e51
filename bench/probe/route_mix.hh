// The calls of the suite `mixed`, for libxipc's side and for XORP's.
#pragma once

#include <cstdint>
#include <vector>

namespace bench {

enum class RouteCall : std::uint8_t { rib_add, rib_delete, start, fea_add, fea_delete, commit };

/// What XORP's BGP, RIB and FEA exchange as a table is loaded and dropped: for each route a call to
/// the RIB and one to the FEA, whose transactions hold a hundred.
inline std::vector<RouteCall> route_mix() {
  using enum RouteCall;
  constexpr int routes_in_transaction = 100;
  std::vector<RouteCall> calls;
  for (const bool is_adding : {true, false}) {
    calls.push_back(start);
    for (int route = 0; route < routes_in_transaction; ++route) {
      calls.push_back(is_adding ? rib_add : rib_delete);
      calls.push_back(is_adding ? fea_add : fea_delete);
    }
    calls.push_back(commit);
  }
  return calls;
}

}  // namespace bench
