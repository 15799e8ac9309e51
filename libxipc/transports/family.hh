#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/engine/channel.hh"

namespace xipc {

struct Accounts {
  std::vector<uid_t> users{};
  std::vector<gid_t> groups{};
};

/// What a family may need to know in order to listen.
struct ListenOptions {
  /// The class of the router, for endpoint names that tell whose they are.
  std::string class_name{};
  /// An absolute path, for families that keep files.
  std::string runtime_dir{};
  /// The numeric IP address to bind, for families that use the network.
  std::string host = "127.0.0.1";
  /// Who must be able to connect, beside root, our own user and the group xorp.
  Accounts also_admitted{};
  /// Whether `host` is loopback only because the finder is on this host, and none was given.
  bool is_beside_finder = false;
};

/// A way to move bytes between routers. One object may serve many routers, on any threads.
class XIPC_API Family {
 public:
  Family() = default;
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  virtual ~Family() = default;

  /// The name in resolved XRLs and in XORP_PF, in lower case.
  [[nodiscard]] virtual std::string_view name() const = 0;

  /// A caller tries the highest first: stcp is 10, tls 15, unix 20, pipe 30, shm 40, inproc 50.
  [[nodiscard]] virtual int rank() const { return 25; }

  [[nodiscard]] virtual Result<std::unique_ptr<Listener>> listen(
      const ListenOptions& options) const = 0;

  /// Starts a connection without blocking; Channel::establish() finishes it. The address comes
  /// from a peer and may be anything.
  [[nodiscard]] virtual Result<std::unique_ptr<Channel>> dial(std::string_view address) const = 0;

  /// False if the address is plainly in another process or on another host. A caller then tries
  /// the next family and logs nothing.
  [[nodiscard]] virtual bool can_reach(std::string_view /*address*/) const { return true; }
};

}  // namespace xipc
