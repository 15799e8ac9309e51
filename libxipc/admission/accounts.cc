#include "libxipc/admission/accounts.hh"

#include <algorithm>
#include <fstream>

#include "libxipc/base/number.hh"
#include "libxipc/base/split.hh"
#include "libxipc/transports/user_database.hh"

namespace xipc {
namespace {

Result<uid_t> user_named(const std::string& name) {
  const auto user = find_user(name);
  if (!user) return user.error();
  if (!*user) return bad_args("there is no user named " + excerpt(name));
  return (*user)->uid;
}

Result<gid_t> group_named(const std::string& name) {
  const auto group = find_group(name);
  if (!group) return group.error();
  if (!*group) return bad_args("there is no group named " + excerpt(name));
  return (*group)->gid;
}

/// One name that cannot be looked up must not lock out the others.
template <typename Entry>
std::optional<Entry> or_note_gap(Result<std::optional<Entry>> entry, Members& members) {
  if (entry) return std::move(*entry);
  members.gap = entry.error();
  return std::nullopt;
}

void add_listed_members(Members& members, gid_t gid) {
  const auto group = or_note_gap(find_group(gid), members);
  if (!group) return;
  std::vector<uid_t>& users = members.accounts.users;
  for (const std::string& name : group->members) {
    if (const auto user = or_note_gap(find_user(name), members)) users.push_back(user->uid);
  }
  const auto namesake = or_note_gap(find_user(group->name), members);
  if (namesake && namesake->gid == gid) users.push_back(namesake->uid);
}

/// A group does not list those whose primary group it is. getpwent() would find them beyond this
/// file too, but it is not safe on a thread, and would read a whole directory.
void add_primary_members(Members& members) {
  Accounts& accounts = members.accounts;
  std::ifstream table("/etc/passwd");
  if (!table && errno != ENOENT) members.gap = system_failure("cannot read /etc/passwd", errno);
  for (std::string line; std::getline(table, line);) {
    std::string_view fields = line;
    if (take_until(fields, ':').starts_with('#')) continue;
    take_until(fields, ':');
    const auto uid = parse_integer<uid_t>(take_until(fields, ':'));
    const auto gid = parse_integer<gid_t>(take_until(fields, ':'));
    if (uid && gid && std::ranges::count(accounts.groups, *gid) != 0) {
      accounts.users.push_back(*uid);
    }
  }
}

}  // namespace

Result<Accounts> parse_accounts(std::string_view list) {
  Accounts accounts;
  while (!list.empty()) {
    const std::string_view item = trimmed(take_until(list, ','));
    if (item.empty()) continue;
    const bool is_group = item.starts_with('@');
    const std::string name(item.substr(is_group ? 1 : 0));
    const auto number = parse_integer<id_t>(name);
    const Result<id_t> id = number && *number != static_cast<id_t>(-1) ? *number
                            : is_group                                 ? group_named(name)
                                                                       : user_named(name);
    if (!id) return id.error();
    (is_group ? accounts.groups : accounts.users).push_back(*id);
  }
  return accounts;
}

Members look_up_members(std::vector<gid_t> groups) {
  Members members{.accounts = {.groups = std::move(groups)}};
  Accounts& accounts = members.accounts;
  if (const auto xorp = or_note_gap(find_group(xorp_group), members)) {
    accounts.groups.push_back(xorp->gid);
  }
  for (const gid_t gid : accounts.groups) add_listed_members(members, gid);
  add_primary_members(members);
  std::ranges::sort(accounts.users);
  return members;
}

}  // namespace xipc
