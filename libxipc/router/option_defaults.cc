#include "libxipc/router/option_defaults.hh"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "libxipc/transports/random.hh"
#include "libxipc/transports/tls.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc {
namespace {

template <typename T>
T or_setup_error(Result<T> result, std::string_view context = {}) {
  if (!result) throw SetupError(printable(fmt::format("{}{}", context, result.error().note)));
  return std::move(*result);
}

bool is_remote(const FinderAddress& finder) {
  return finder.path.empty() && !IpEndpoint{finder.host}.is_loopback();
}

}  // namespace

RouterOptions with_defaults(RouterOptions options) {
  // With one CPU the peer cannot run while we poll. Affinity does not tell: its CPU may differ.
  static const bool has_one_cpu = ::sysconf(_SC_NPROCESSORS_ONLN) == 1;
  if (has_one_cpu) options.spin_limit = {};

  FinderAddress& finder = options.finder;
  if (finder.path.empty()) {
    finder.host = or_setup_error(look_up_host(finder.host), "the finder's host ");
  } else {
    finder.path = std::filesystem::absolute(finder.path);
  }
  if (!options.listen) return options;

  if (options.runtime_dir.empty()) throw SetupError("the runtime folder has no name");
  options.runtime_dir = std::filesystem::absolute(options.runtime_dir);
  if (!options.listen_address.empty()) {
    options.listen_address =
        or_setup_error(look_up_host(options.listen_address), "XORP_FINDER_CLIENT_ADDRESS ");
  } else if (is_remote(finder)) {
    options.listen_address = or_setup_error(local_address_toward({finder.host, finder.port}));
  }
  return options;
}

Families families_of(const RouterOptions& options, const std::shared_ptr<KeyFile>& keys) {
  Families families = or_setup_error(
      Families::select(options.families, options.extra_families, options.plugin_path, keys));
  const FinderAddress& finder = options.finder;
  Result<void> is_usable;
  if (finder.family() == "tls") is_usable = prepare_tls(keys);
  if (finder.family() == "stcp")
    is_usable = families.allow_clear_text_to({finder.host, finder.port});
  if (!is_usable) throw SetupError(printable("cannot use the finder: " + is_usable.error().note));
  if (finder.is_tls && is_remote(finder)) families.add("tls");
  return families;
}

std::string listen_host(const RouterOptions& options) {
  if (!options.listen_address.empty()) return options.listen_address;
  return options.finder.host == "::1" ? "::1" : "127.0.0.1";
}

std::string finder_host(const RouterOptions& options) {
  return options.finder.path.empty() ? options.finder.host : "127.0.0.1";
}

std::string new_instance_name(std::string_view class_name, const RouterOptions& options) {
  constexpr std::size_t longest_class = 128;
  if (!is_xrl_word(class_name) || class_name.size() > longest_class || class_name == "finder" ||
      class_name.find_first_of("@*") != std::string_view::npos) {
    throw SetupError(fmt::format(
        "{} cannot name a class: use 1 to {} printable characters without blanks or /?@*, and not "
        "\"finder\"",
        printable(excerpt(class_name)), longest_class));
  }
  return fmt::format("{}-{}@{}", class_name, random_hex(32), without_zone(listen_host(options)));
}

std::string link_local_zone(const RouterOptions& options) {
  const std::string own = zone_of(options.listen_address);
  return own.empty() ? zone_of(options.finder.host) : own;
}

}  // namespace xipc
