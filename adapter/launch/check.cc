#include "adapter/launch/check.hh"

#include <dlfcn.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>

#include "libxipc/base/environment.hh"
#include "libxipc/base/split.hh"

namespace xipc::launch {
namespace {

namespace fs = std::filesystem;

bool gains_privileges(const fs::path& program) {
  struct stat file{};
  if (::stat(program.c_str(), &file) != 0) return false;
  return ((file.st_mode & S_ISUID) != 0 && file.st_uid != ::getuid()) ||
         ((file.st_mode & S_ISGID) != 0 && file.st_gid != ::getgid()) ||
         (::getuid() != 0 && ::getxattr(program.c_str(), "security.capability", nullptr, 0) > 0);
}

/// Asks our own dynamic loader, as ldd does.
bool is_dynamically_linked(const fs::path& program) {
  Dl_info loader{};
  ::dladdr(reinterpret_cast<void*>(::getauxval(AT_BASE)), &loader);
  std::array<std::string, 3> words{loader.dli_fname, "--verify", fs::absolute(program)};
  const std::array<char*, 4> argv{words[0].data(), words[1].data(), words[2].data()};
  const std::array<char*, 1> no_variables{};
  pid_t child = 0;
  int status = -1;
  return ::posix_spawn(&child, argv[0], nullptr, nullptr, argv.data(), no_variables.data()) == 0 &&
         ::waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return fs::exists(name) ? std::optional(fs::path(name)) : std::nullopt;
  }
  const std::string search_path = environment_text("PATH").value_or("/bin:/usr/bin");
  for (std::string_view folders = search_path; !folders.empty();) {
    fs::path file = fs::path(".") / take_until(folders, ':') / name;
    if (::access(file.c_str(), X_OK) == 0 && fs::is_regular_file(file)) return file;
  }
  return std::nullopt;
}

std::optional<std::string> obstacle_to_preloading(const fs::path& program) {
  if (gains_privileges(program)) return "it is set-user-id, set-group-id or has file capabilities";
  if (!fs::is_regular_file(program) || !is_dynamically_linked(program)) {
    return "it is not a dynamically linked program. For a script, check the programs that it "
           "starts";
  }
  return std::nullopt;
}

}  // namespace xipc::launch
