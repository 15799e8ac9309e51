#pragma once

#include <string_view>

namespace xipc::tools {

/// Buffered. Both throw std::system_error if standard output fails, as on a full disk.
void write_output(std::string_view text);
void flush_output();

/// Writes "program: message" to standard error, after what waits for standard output. The message
/// may hold a peer's text, which is escaped.
void complain(std::string_view program, std::string_view message);

}  // namespace xipc::tools
