#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace xipc::launch {

/// The file that execvp() would run.
std::optional<std::filesystem::path> find_program(const std::string& name);

/// Why the loader would not preload anything into that program, if it would not. The selector can
/// only be asked about any other, since without it the program would really run.
std::optional<std::string> obstacle_to_preloading(const std::filesystem::path& program);

}  // namespace xipc::launch
