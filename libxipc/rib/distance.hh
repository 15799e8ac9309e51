#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "libxipc/base/result.hh"

namespace xipc {

/// Just behind internal BGP, so that every routing protocol wins.
constexpr std::uint32_t first_default_distance = 201;
constexpr std::uint32_t last_distance = 254;

/// By protocol. One may have another distance for IPv6 than for IPv4.
using Distances = std::multimap<std::string, std::uint32_t>;

/// A distance that no other protocol has, since XORP's RIB aborts when two tables share one: the
/// wanted one, else the table's present one, else the first free default. A table named
/// "protocol/something" goes just behind that protocol. Fails with 102 if there is none.
Result<std::uint32_t> choose_distance(const Distances& known, const std::string& table,
                                      std::optional<std::uint32_t> wanted);

}  // namespace xipc
