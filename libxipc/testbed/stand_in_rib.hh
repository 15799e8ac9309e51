#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/router/router.hh"

namespace xipc {

/// For tests of a module with a RouteTable: serves what that needs of XORP's RIB, on a router of
/// the class "rib". It is as strict as XORP's, and empties a table when its owner dies.
class XIPC_API StandInRib {
 public:
  /// The next hop of each network, as text.
  using Routes = std::map<std::string, std::string>;

  explicit StandInRib(Router& router);
  StandInRib(const StandInRib&) = delete;
  StandInRib& operator=(const StandInRib&) = delete;
  ~StandInRib();

  /// Brings a link with this subnet, such as "192.0.2.0/24", up or down. None is up at first.
  /// Throws Failure if that is no prefix.
  void set_link(std::string_view subnet, bool is_up);

  /// What a kernel would have: the routes of all tables, less those whose link has been down since
  /// they were added.
  [[nodiscard]] Routes routes() const;

  /// Runs for each change, with a line such as "add beacon 198.51.100.0/24 192.0.2.1 1".
  void on_change(UniqueFunction<void(const std::string&)> callback);

  /// While this is set, the deaths that it hears of wait, as they do in a busy RIB.
  void hold_deaths(bool is_holding);

 private:
  class Core;
  std::unique_ptr<Core> core_;
};

}  // namespace xipc
