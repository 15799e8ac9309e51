#include "libxipc/transports/user_database.hh"

#include <grp.h>
#include <pwd.h>

#include <cerrno>

namespace xipc {
namespace {

User copy_of(const passwd& entry) { return {entry.pw_uid, entry.pw_gid}; }

Group copy_of(const group& entry) {
  Group copy{entry.gr_gid, entry.gr_name, {}};
  for (char* const* member = entry.gr_mem; *member != nullptr; ++member) {
    copy.members.emplace_back(*member);
  }
  return copy;
}

template <typename Copy, typename Key, typename Entry>
Result<std::optional<Copy>> find(int (*get)(Key, Entry*, char*, std::size_t, Entry**), Key key) {
  for (std::vector<char> buffer(4096);; buffer.resize(4 * buffer.size())) {
    Entry entry{};
    Entry* found = nullptr;
    const int error = get(key, &entry, buffer.data(), buffer.size(), &found);
    if (found != nullptr) return {copy_of(entry)};
    // Some sources report a missing entry, or their own absence, as one of these.
    if (error == 0 || error == ENOENT || error == ESRCH) return {std::nullopt};
    if (error != ERANGE) return system_failure("cannot read the user database", error);
  }
}

}  // namespace

Result<std::optional<User>> find_user(const std::string& name) {
  return find<User>(::getpwnam_r, name.c_str());
}

Result<std::optional<Group>> find_group(const std::string& name) {
  return find<Group>(::getgrnam_r, name.c_str());
}

Result<std::optional<Group>> find_group(gid_t gid) { return find<Group>(::getgrgid_r, gid); }

}  // namespace xipc
