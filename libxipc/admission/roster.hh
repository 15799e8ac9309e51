#pragma once

#include <future>

#include "libxipc/admission/accounts.hh"
#include "libxipc/admission/freshness.hh"

namespace xipc {

/// The members of the group xorp, and of some more groups.
///
/// The user database may hang, above all when the network is down, so a short-lived thread reads
/// it. That reads whole groups, and so its work does not grow with the users who knock.
class Roster {
 public:
  explicit Roster(std::vector<gid_t> more_groups) : more_groups_(std::move(more_groups)) {}

  /// For a peer that came at `arrival`. Empty while it should wait, and a failure if it may be
  /// one of those whom the database has not told of. Requires `origin.user`.
  Result<std::optional<bool>> has(const Origin& origin, Freshness::Time arrival);

 private:
  struct Reading {
    Members members;
    Freshness::Time end;
  };

  void start_reading();
  void take_reading();

  std::vector<gid_t> more_groups_;
  Freshness freshness_;
  std::future<Reading> reading_;
  pid_t reading_process_ = 0;
  Members latest_{.gap = transport_failed("the user database does not answer")};
  /// From the last reading that had no gap.
  Accounts last_whole_;
};

}  // namespace xipc
