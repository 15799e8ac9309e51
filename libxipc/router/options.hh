#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/base/log.hh"
#include "libxipc/engine/limits.hh"
#include "libxipc/finder_client/finder_address.hh"
#include "libxipc/operations/operation.hh"
#include "libxipc/transports/family.hh"

namespace xipc {

struct XIPC_API RouterOptions {
  /// The defaults, changed by the variables named below. Throws SetupError for a bad value.
  static RouterOptions from_environment();

  /// XORP_PF: the families to listen on.
  std::string families = "x";
  /// Families of the program's own, which it can then dial, and name in `families`.
  std::vector<std::shared_ptr<const Family>> extra_families{};
  /// XIPC_PLUGIN_PATH: folders, joined by `:`, in which to look for a family that is not built in.
  std::string plugin_path{};
  /// XIPC_RUNTIME_DIR, else TMPDIR: where sockets are made.
  std::string runtime_dir = "/var/tmp";
  /// XORP_FINDER_CLIENT_ADDRESS: what a TCP listener binds and advertises. If it is empty, that is
  /// the address from which the finder is reached. Beside the finder, tls takes every address.
  std::string listen_address{};

  FinderAddress finder{};
  /// XORP_FINDER_CONNECT_TIMEOUT_MS: how long calls wait for the first contact with a finder.
  Duration finder_connect_timeout = std::chrono::seconds(30);

  /// False makes a router that only calls: it has no endpoint, is not registered, and cannot watch.
  bool listen = true;
  /// False keeps callers from finding the router until Router::set_enabled(true).
  bool start_enabled = true;
  /// Asks the finder to refuse a second instance of the class.
  bool singleton = false;
  /// What common/0.1/get_version returns. If it is empty, the library's version.
  std::string version{};

  /// XIPC_SPIN_US: the longest that a busy connection polls before it sleeps. Zero turns that off.
  Duration spin_limit = std::chrono::microseconds(100);
  Limits limits{};

  /// If it is empty, standard error.
  LogSink log_sink{};
  /// XRLTRACE: log each call made and served.
  bool trace_calls = false;
  /// FINDERTRACE: log each message on the finder link.
  bool trace_finder = false;

  /// False makes the loss of the finder final, as it is for XORP's daemons.
  bool rejoin_finder = true;

  /// XIPC_ADMIT: whom to trust on this host, beside root, our own user and the group xorp. It lists
  /// users and groups by name or number, as in "prometheus,@netops".
  std::string admit{};

  /// XIPC_KEY_FILE: the keys for tls, as `xrl keygen` makes them. A router that has any sends no
  /// clear text to another host, unless `families` names t.
  std::string key_file{};
};

}  // namespace xipc
