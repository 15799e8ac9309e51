#pragma once

#include <memory>
#include <vector>

#include "libxipc/admission/entrance.hh"
#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/finder_client/registration.hh"
#include "libxipc/io/session_group.hh"
#include "libxipc/serving/permitted_hosts.hh"
#include "libxipc/transports/families.hh"
#include "libxipc/transports/socket_sweeper.hh"

namespace xipc {

/// The serving side of a router: its listeners, and the connections that they bring.
class Reception {
 public:
  Reception(SessionGroup& group, Admission& admission, FinderLink& finder,
            std::shared_ptr<Dispatcher> dispatcher, Duration spin_limit);

  /// Throws SetupError if tls or one of XORP's own families cannot listen. Any other is left out
  /// with a warning, and callers fall back to those.
  std::vector<Endpoint> listen(const Families& families, const ListenOptions& where);

  /// Makes again each endpoint that has been deleted.
  void stay_reachable() { entrance_.stay_reachable(); }

  /// A new finder may admit other hosts than the last.
  void note_new_finder();

  /// Removes the endpoints. Connections carry on.
  void stop_listening();

  /// Each connection refuses new calls, and closes once it has sent all that it owes. `on_closed`
  /// runs after each has.
  void finish_connections(UniqueFunction<void()> on_closed);

  [[nodiscard]] bool has_connections() const { return connections_ != 0; }

 private:
  void serve(std::unique_ptr<Channel> channel, std::string_view family);
  void keep_sweeping(SocketSweeper sweeper);

  SessionGroup& group_;
  std::shared_ptr<Dispatcher> dispatcher_;
  Duration spin_limit_;
  UniqueFunction<void()> on_closed_;
  PermittedHosts permitted_hosts_;
  Entrance entrance_;
  Timer sweep_timer_;
  std::size_t connections_ = 0;
  bool listens_to_other_hosts_ = false;
};

}  // namespace xipc
