#include "libxipc/admission/admission.hh"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "libxipc/admission/accounts.hh"
#include "libxipc/admission/loop_socket_table.hh"
#include "libxipc/transports/user_database.hh"

namespace xipc {
namespace {

Accounts accounts_or_setup_error(std::string_view list) {
  auto accounts = parse_accounts(list);
  if (!accounts) throw SetupError(printable("XIPC_ADMIT: " + accounts.error().note));
  return std::move(*accounts);
}

uid_t overflow_user() {
  uid_t user = 65534;
  std::ifstream("/proc/sys/kernel/overflowuid") >> user;
  return user;
}

/// The kernel shows every user whom our user namespace does not map as one and the same, nobody.
bool may_stand_for_others(uid_t user) {
  static const uid_t overflow = overflow_user();
  if (user != overflow) return false;
  // A kernel without user namespaces has no map.
  std::ifstream map("/proc/self/uid_map");
  if (!map) return errno != ENOENT || ::access("/proc/self", F_OK) != 0;
  uid_t inside = 0;
  uid_t outside = 0;
  uid_t count = 0;
  map >> inside >> outside >> count;
  return count != std::numeric_limits<uid_t>::max();
}

}  // namespace

Admission::Admission(EventLoop loop, std::string_view more)
    : socket_table_(socket_table_of(loop)),
      more_(accounts_or_setup_error(more)),
      roster_(more_.groups) {}

Result<bool> Admission::judge(const Origin& origin, Freshness::Time arrival) {
  const uid_t user = origin.user.value();
  if (user == 0) return true;
  if (user != ::geteuid() && std::ranges::count(more_.users, user) == 0) {
    const auto is_member = roster_.has(origin, arrival);
    if (!is_member) {
      return transport_failed(
          fmt::format("uid {} is not known, as {}", user, is_member.error().note));
    }
    if (!*is_member) return false;
    if (!**is_member) return refusal(fmt::format("uid {} is not admitted", user));
  }
  if (!may_stand_for_others(user)) return true;
  return refusal(fmt::format("uid {} may be anyone from outside the user namespace", user));
}

Result<bool> Admission::admits(const Origin& origin, Freshness::Time arrival) {
  auto verdict = judge(origin, arrival);
  if (verdict) return verdict;
  return refusal(verdict.error().note + "; " + how_to_admit);
}

Session::Screen Admission::screen_for_server() {
  return [this, origin = std::optional<Origin>(),
          arrival = Freshness::Time()](const Channel& channel) mutable -> Result<bool> {
    if (!origin) {
      auto found = channel.origin(socket_table_);
      if (!found) return found.error();
      origin = std::move(*found);
      arrival = std::chrono::steady_clock::now();
    }
    if (!origin->user) return true;
    auto verdict = judge(*origin, arrival);
    if (verdict || !is_refusal(verdict.error())) return verdict;
    return refusal(fmt::format(
        "its owner is not trusted: {}; if that is the right user, run as it or set XIPC_ADMIT={}",
        verdict.error().note, *origin->user));
  };
}

}  // namespace xipc
