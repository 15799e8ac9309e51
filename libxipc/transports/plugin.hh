#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "libxipc/transports/family.hh"
#include "libxipc/transports/plugin_api.h"

namespace xipc {

/// The size of the table when version 1 was released. No plugin has a smaller one.
inline constexpr std::size_t first_plugin_table_size =
    offsetof(xipc_plugin, peer_address) + sizeof(xipc_plugin::peer_address);

/// Copies a table into one of another age. Fields that `table` lacks become zero, and those for
/// which there is no room are left out. It reads no more than `table.size` bytes.
void copy_plugin_table(const xipc_plugin& table, std::span<std::byte> into);

/// Checks a plugin's table and wraps a copy of it as a family. Its functions must stay for good.
Result<std::shared_ptr<const Family>> make_plugin_family(std::string name,
                                                         const xipc_plugin& table);

}  // namespace xipc
