#include "libxipc/transports/plugin_loader.hh"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <vector>

#include "libxipc/base/split.hh"
#include "libxipc/transports/plugin.hh"

namespace xipc {
namespace {

/// With no dot or slash, a name cannot lead out of its folder.
bool is_plugin_name(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz0123456789_-";
  return !name.empty() && name.find_first_not_of(allowed) == std::string_view::npos;
}

std::string folder_of(std::string_view path) {
  return std::string(path.substr(0, path.rfind('/')));
}

/// Found from where this code was loaded, so that an installed tree may be moved. Empty if unknown.
std::string installed_folder() {
  static const char anchor = 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives this address as a number.
  const auto* program_headers = reinterpret_cast<const void*>(::getauxval(AT_PHDR));
  Dl_info ours{};
  Dl_info programs{};
  // The two are one file if the library was linked statically.
  if (::dladdr(&anchor, &ours) != 0 && ::dladdr(program_headers, &programs) != 0 &&
      ours.dli_fbase != programs.dli_fbase) {
    return folder_of(ours.dli_fname) + "/xipc/plugins";
  }
  std::array<char, PATH_MAX> program{};
  if (::readlink("/proc/self/exe", program.data(), program.size() - 1) <= 0) return {};
  return folder_of(program.data()) + "/../lib/xipc/plugins";
}

}  // namespace

Result<std::string> find_plugin(std::string_view name, std::string_view plugin_path) {
  if (!is_plugin_name(name)) return bad_args("a plugin's name has only a-z, 0-9, _ and -");

  std::vector<std::string> folders;
  while (!plugin_path.empty()) folders.emplace_back(take_until(plugin_path, ':'));
  folders.push_back(installed_folder());
  // A stray colon must not mean the current folder, as it does in PATH.
  std::erase(folders, "");

  std::string searched;
  for (const std::string& folder : folders) {
    std::string path = fmt::format("{}/{}.so", folder, name);
    if (::access(path.c_str(), F_OK) == 0) return path;
    searched += (searched.empty() ? "" : " or ") + folder;
  }
  return bad_args(
      fmt::format("there is no {}.so in {}; XIPC_PLUGIN_PATH adds folders", name, searched));
}

Result<std::shared_ptr<const Family>> load_plugin(std::string name, const std::string& path) {
  const auto refuse = [&](std::string_view reason) {
    return bad_args(fmt::format("cannot use the plugin {}: {}", path, reason));
  };
  // Binding now turns a missing symbol into an error here, and not a crash in some later call.
  void* library = ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): each thread has its own message.
  if (library == nullptr) return refuse(::dlerror());
  const auto* table = static_cast<const xipc_plugin*>(::dlsym(library, "xipc_plugin_table"));
  ::dlclose(library);
  if (table == nullptr) return refuse("it does not export xipc_plugin_table");

  auto family = make_plugin_family(std::move(name), *table);
  if (!family) return refuse(family.error().note);
  return family;
}

}  // namespace xipc
