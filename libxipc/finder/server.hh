#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/finder/permits.hh"
#include "libxipc/io/event_loop.hh"
#include "libxipc/router/options.hh"

namespace xipc::finder {

struct XIPC_API ServerOptions {
  /// The finder's address, those in XIPC_FINDER_LISTEN, the limits, XIPC_ADMIT, XIPC_KEY_FILE and
  /// FINDERTRACE, as the environment has them. Throws SetupError for a bad value.
  static ServerOptions from_environment();

  /// Port 0 takes any free port. With only UNIX sockets here, no port is opened.
  std::vector<FinderAddress> addresses{FinderAddress{}};
  /// The other hosts to admit in clear text. At a `tls:` address, the key admits.
  Permits permits{};
  Limits limits{};
  /// If it is empty, standard error.
  LogSink log_sink{};
  /// Logs every message.
  bool trace = false;
  /// As RouterOptions::admit.
  std::string admit{};
  /// Listens at an address that the host does not have yet, with a warning, in place of failing.
  bool awaits_addresses = false;
  /// As RouterOptions::key_file.
  std::string key_file{};
};

/// A finder, for a router manager to embed. It serves while its io_context runs, on one thread.
class XIPC_API Server {
 public:
  /// Listens at once, or throws SetupError.
  explicit Server(boost::asio::io_context& context,
                  ServerOptions options = ServerOptions::from_environment());
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  /// Where it listens, in the order given, with the ports that it really has.
  [[nodiscard]] const std::vector<FinderAddress>& addresses() const;

  /// Listens there too, or throws SetupError.
  void listen(FinderAddress address);

  /// Changes apply to connections that come later.
  Permits& permits();

 private:
  class Core;
  std::shared_ptr<Core> core_;
};

}  // namespace xipc::finder
