#pragma once

// One rule holds between processes of a host, whichever of them made the connection: the peer must
// run as root, as our own user, as a member of the group xorp, or as one whom XIPC_ADMIT names.

#include <string_view>

#include "libxipc/admission/roster.hh"
#include "libxipc/engine/session.hh"
#include "libxipc/io/event_loop.hh"

namespace xipc {

class Admission {
 public:
  /// `more` is as RouterOptions::admit. Throws SetupError.
  Admission(EventLoop loop, std::string_view more);

  [[nodiscard]] const Accounts& more() const { return more_; }
  [[nodiscard]] SocketTable& socket_table() const { return socket_table_; }

  /// For a peer that came at `arrival`. False means "ask again in a moment", and a failure is a
  /// refusal. Requires `origin.user`.
  Result<bool> admits(const Origin& origin, Freshness::Time arrival);

  /// For a session that we have dialled, which must not run once this object has gone. Other hosts
  /// are believed, as nothing can be known of their users.
  Session::Screen screen_for_server();

 private:
  /// A failure that is no refusal may pass, and so whoever dials may try again.
  Result<bool> judge(const Origin& origin, Freshness::Time arrival);

  SocketTable& socket_table_;
  Accounts more_;
  Roster roster_;
};

}  // namespace xipc
