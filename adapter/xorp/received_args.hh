#pragma once

#include "adapter/xorp/headers.hh"
#include "libxipc/wire/atom.hh"

namespace xipc::adapter {

/// XORP's atoms, read from a peer's bytes. Reading over atoms of the same names and types, as each
/// call to one method does, allocates nothing.
class ReceivedArgs final : public XrlArgs {
 public:
  /// Fails with 101 and the cause.
  Result<void> read(const PackedArgs& packed);

  /// Frees what a large message left behind.
  void trim();

 private:
  std::size_t bytes_read_ = 0;
};

}  // namespace xipc::adapter
