#pragma once

// Questions to the user database. It may be a server far away, so each of them can block for long.

#include <optional>
#include <string_view>

#include "libxipc/transports/family.hh"

namespace xipc {

/// Reads a list such as `prometheus,@netops,1001`, in which `@` marks a group.
Result<Accounts> parse_accounts(std::string_view list);

struct Members {
  /// The users are in order.
  Accounts accounts{};
  /// Why some may be missing.
  std::optional<Error> gap{};
};

/// Those groups and the group xorp, with the users who are in any of them.
Members look_up_members(std::vector<gid_t> groups);

}  // namespace xipc
