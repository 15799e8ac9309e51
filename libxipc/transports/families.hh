#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/transports/family.hh"

namespace xipc {

/// The families that one router can dial, and those that it listens on.
class Families {
 public:
  using List = std::vector<std::shared_ptr<const Family>>;

  /// `selection` is a value of XORP_PF. A name in it that is neither built in nor among `extra` is
  /// loaded as a plugin from the folders of `plugin_path`, or from the install's. Nothing else is
  /// ever loaded.
  static Result<Families> select(std::string_view selection, const List& extra = {},
                                 std::string_view plugin_path = {});

  /// Null for a family that this router does not have.
  [[nodiscard]] std::shared_ptr<const Family> find(std::string_view name) const;

  /// In the order to register them: those that XORP knows come first, and there is always one.
  [[nodiscard]] const List& to_listen_on() const { return selected_; }

 private:
  List known_;
  List selected_;
};

/// Whether XORP's own programs speak this family.
bool is_xorp_family(std::string_view name);

}  // namespace xipc
