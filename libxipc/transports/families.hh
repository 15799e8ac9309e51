#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/transports/family.hh"
#include "libxipc/transports/ip_endpoint.hh"
#include "libxipc/transports/key_file.hh"

namespace xipc {

/// The families that one router can dial, and those that it listens on.
class Families {
 public:
  using List = std::vector<std::shared_ptr<const Family>>;

  /// `selection` is a value of XORP_PF. A name in it that is neither built in nor among `extra` is
  /// loaded as a plugin from the folders of `plugin_path`, or from the install's. Nothing else is
  /// ever loaded. `keys` are for tls, and may be null.
  static Result<Families> select(std::string_view selection, const List& extra = {},
                                 std::string_view plugin_path = {},
                                 const std::shared_ptr<KeyFile>& keys = {});

  /// Listens on that built-in family too.
  void add(std::string_view name);

  /// Fails if calls to that endpoint over stcp would leave the host in clear text, though there is
  /// a key and stcp was not asked for.
  [[nodiscard]] Result<void> allow_clear_text_to(const IpEndpoint& endpoint) const;

  /// Null for a family that this router does not have.
  [[nodiscard]] std::shared_ptr<const Family> find(std::string_view name) const;

  /// In the order to register them: those that XORP knows come first. There is always one of
  /// those, or tls.
  [[nodiscard]] const List& to_listen_on() const { return selected_; }

 private:
  [[nodiscard]] bool is_selected(std::string_view name) const;

  List known_;
  List selected_;
  bool has_key_ = false;
};

/// Whether XORP's own programs speak this family.
bool is_xorp_family(std::string_view name);

}  // namespace xipc
