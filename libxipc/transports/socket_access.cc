#include "libxipc/transports/socket_access.hh"

#include <endian.h>
#include <fcntl.h>
#include <linux/posix_acl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <set>

#include "libxipc/transports/user_database.hh"

namespace xipc {
namespace {

/// In the form of <linux/posix_acl_xattr.h>: a version, then each entry's tag, rights and id.
std::vector<std::uint32_t> access_list(const std::set<uid_t>& users,
                                       const std::set<gid_t>& groups) {
  constexpr std::uint32_t version = 2;
  constexpr auto no_id = static_cast<std::uint32_t>(ACL_UNDEFINED_ID);
  std::vector<std::uint32_t> words{htole32(version)};
  const auto add = [&words](std::uint32_t tag, std::uint32_t id) {
    const std::uint32_t rights = tag == ACL_OTHER ? 0 : ACL_READ | ACL_WRITE;
    words.insert(words.end(), {htole32(tag | rights << 16), htole32(id)});
  };
  add(ACL_USER_OBJ, no_id);
  for (const uid_t user : users) add(ACL_USER, user);
  add(ACL_GROUP_OBJ, no_id);
  for (const gid_t group : groups) add(ACL_GROUP, group);
  add(ACL_MASK, no_id);
  add(ACL_OTHER, no_id);
  return words;
}

}  // namespace

Result<void> grant_access(const std::string& path, const Accounts& others) {
  std::set<gid_t> groups(others.groups.begin(), others.groups.end());
  // A user outside the group xorp may not give the file to it, and must list it like any other.
  if (const auto xorp = find_group(xorp_group);
      xorp && *xorp && ::lchown(path.c_str(), static_cast<uid_t>(-1), (*xorp)->gid) != 0) {
    groups.insert((*xorp)->gid);
  }
  if (!others.users.empty() || !groups.empty()) {
    const auto list = access_list({others.users.begin(), others.users.end()}, groups);
    const std::size_t size = std::span(list).size_bytes();
    if (::lsetxattr(path.c_str(), "system.posix_acl_access", list.data(), size, 0) == 0) return {};
    if (!others.users.empty() || !others.groups.empty()) {
      return system_failure("XIPC_ADMIT needs an access control list on " + path, errno);
    }
  }
  if (::chmod(path.c_str(), 0660) == 0) return {};
  return system_failure("cannot set the mode of " + path, errno);
}

bool is_access_denied(const std::string& path) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return errno == EACCES;
  return (file.st_mode & S_IWGRP) != 0 &&
         ::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0 && errno == EACCES;
}

}  // namespace xipc
