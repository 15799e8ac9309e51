#pragma once

#include <string_view>

namespace xipc::tools {

/// Buffered. Both throw std::system_error if standard output fails, as on a full disk.
void write_output(std::string_view text);
void flush_output();

/// For a program that must go on answering. While this is set, nothing here waits for a reader:
/// output that is not taken stays in the buffer, and a complaint that is not taken is dropped.
void never_wait_for_readers(bool is_set);

[[nodiscard]] std::size_t unwritten_output();

/// Gives up on what is buffered, and throws as for a write that failed with this errno value.
[[noreturn]] void fail_output(int error);

/// Writes "program: message" to standard error, after what waits for standard output. The message
/// may hold a peer's text, which is escaped.
void complain(std::string_view program, std::string_view message);

}  // namespace xipc::tools
