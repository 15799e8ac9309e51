#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/router/options.hh"
#include "libxipc/wire/completion.hh"

namespace xipc {

class Destination;
class Router;
struct Route;

/// One method of one target, for a binding that encodes and decodes atoms by itself. It remembers
/// how the method was resolved, so a call looks nothing up. Its calls keep their order with those
/// of every Client for that name, and go on if it is destroyed. Use it on the router's thread.
class XIPC_API RemoteMethod {
 public:
  /// With a `family` other than "finder", the XRL is resolved already and `target` is an address.
  RemoteMethod(Router& router, std::string_view target, std::string_view method,
               std::string_view family = "finder");

  [[nodiscard]] const std::string& name() const { return name_; }

  /// Whether there is a connection to the target.
  [[nodiscard]] bool is_connected() const;

  /// Whether a call to the target's name, for any method, has yet to get onto that connection.
  [[nodiscard]] bool has_backlog() const;

  /// False if Client::has_room() would be, as when the router is gone, and then `done` is left as
  /// it was. Otherwise `args` has been written, and `done` runs once, never inside this call.
  [[nodiscard]] bool try_call(const ArgsWriter& args, Completion&& done,
                              const CallOptions& options = {});

 private:
  std::shared_ptr<Destination> destination_;
  std::shared_ptr<Route> route_;
  std::string name_;
};

}  // namespace xipc
