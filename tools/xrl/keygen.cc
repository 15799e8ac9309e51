#include <sys/stat.h>

#include <filesystem>

#include "libxipc/transports/key_file.hh"
#include "tools/common/json.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"

namespace xipc::tools {

void run_keygen(const XrlOptions& options) {
  // Whoever can write to the folder can replace the key.
  ::umask(::umask(0) | S_IWGRP | S_IWOTH);
  // If the folder cannot be made, making the file says why.
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(options.output_path).parent_path(),
                                      ignored);
  if (const auto made = create_key_file(options.output_path); !made) {
    throw std::runtime_error(made.error().note);
  }
  if (options.prints_json) write_output(json_line(json::object{{"ok", true}}));
}

}  // namespace xipc::tools
