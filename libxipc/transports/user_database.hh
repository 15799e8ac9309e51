#pragma once

// Any thread may call these. Each gives nothing if there is no such entry.

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "libxipc/base/result.hh"

namespace xipc {

/// The group whose members may use the router.
inline constexpr const char* xorp_group = "xorp";

/// The remedy, for one who is refused.
inline constexpr const char* how_to_admit =
    "to admit a user, add it to the group xorp or to the router's XIPC_ADMIT";

struct User {
  uid_t uid = 0;
  gid_t gid = 0;
};

struct Group {
  gid_t gid = 0;
  std::string name;
  std::vector<std::string> members;
};

Result<std::optional<User>> find_user(const std::string& name);
Result<std::optional<Group>> find_group(const std::string& name);
Result<std::optional<Group>> find_group(gid_t gid);

}  // namespace xipc
