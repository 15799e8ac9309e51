#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "libxipc/transports/family.hh"

namespace xipc {

/// The path of the first `name`.so in the colon-separated folders of `plugin_path`, or else in the
/// install's. A failure says where it looked.
Result<std::string> find_plugin(std::string_view name, std::string_view plugin_path);

/// Runs the file's code, which then stays loaded.
Result<std::shared_ptr<const Family>> load_plugin(std::string name, const std::string& path);

}  // namespace xipc
