#pragma once

#include <functional>

#include "tools/common/line_reader.hh"

namespace xipc::tools {

/// Standard input as a source. While it has nothing to read, it calls `on_idle` at once and then
/// a few times a second. With `follows`, a file or a named pipe has no end, as with `tail -f`.
ByteSource standard_input(bool follows, std::function<void()> on_idle);

}  // namespace xipc::tools
