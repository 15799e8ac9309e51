#include "libxipc/transports/families.hh"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "libxipc/base/letter_case.hh"
#include "libxipc/base/split.hh"
#include "libxipc/transports/in_process.hh"
#include "libxipc/transports/pipe.hh"
#include "libxipc/transports/plugin_loader.hh"
#include "libxipc/transports/shared_memory.hh"
#include "libxipc/transports/tcp.hh"
#include "libxipc/transports/tls.hh"
#include "libxipc/transports/unix_stream.hh"

namespace xipc {
namespace {

struct BuiltIn {
  std::string_view letter;
  /// What people call it, which for TCP is not its name on the wire.
  std::string_view word;
  std::shared_ptr<const Family> (*make)();
};

constexpr std::array built_ins{
    BuiltIn{"x", "unix", make_unix_family},         BuiltIn{"t", "tcp", make_tcp_family},
    BuiltIn{"p", "pipe", make_pipe_family},         BuiltIn{"s", "shm", make_shared_memory_family},
    BuiltIn{"i", "inproc", make_in_process_family},
};

Error unknown_family(std::string_view name, std::string_view why_no_plugin) {
  std::string valid;
  for (const BuiltIn& built_in : built_ins) {
    valid += fmt::format("{} ({}), ", built_in.letter, built_in.word);
  }
  return bad_args(
      fmt::format("XORP_PF names the unknown family {}: use {}tls, a plugin, or a list "
                  "such as x,t ({})",
                  excerpt(name), valid, why_no_plugin));
}

}  // namespace

Result<Families> Families::select(std::string_view selection, const List& extra,
                                  std::string_view plugin_path,
                                  const std::shared_ptr<KeyFile>& keys) {
  Families families;
  families.has_key_ = keys != nullptr;
  for (const BuiltIn& built_in : built_ins) families.known_.push_back(built_in.make());
  families.known_.push_back(make_tls_family(keys));
  for (const auto& family : extra) {
    if (families.find(family->name())) {
      return bad_args(fmt::format("there are two families named {}", family->name()));
    }
    families.known_.push_back(family);
  }

  List& selected = families.selected_;
  List others;
  while (!selection.empty()) {
    const std::string_view written = trimmed(take_until(selection, ','));
    const std::string name = lower_case(written);
    if (name.empty()) continue;
    auto family = families.find(name);
    for (std::size_t i = 0; i < built_ins.size(); ++i) {
      if (name == built_ins[i].letter || name == built_ins[i].word) family = families.known_[i];
    }
    if (!family) {
      const auto path = find_plugin(name, plugin_path);
      if (!path) return unknown_family(written, path.error().note);
      const auto loaded = load_plugin(name, *path);
      if (!loaded) return loaded.error();
      family = families.known_.emplace_back(*loaded);
    }
    List& group = is_xorp_family(family->name()) ? selected : others;
    if (std::ranges::find(group, family) == group.end()) group.push_back(family);
  }

  if (selected.empty() && std::ranges::count(others, "tls", &Family::name) == 0) {
    selected.push_back(families.find("unix"));
  }
  selected.insert(selected.end(), others.begin(), others.end());
  return families;
}

void Families::add(std::string_view name) {
  if (!is_selected(name)) selected_.push_back(find(name));
}

bool Families::is_selected(std::string_view name) const {
  return std::ranges::count(selected_, name, &Family::name) != 0;
}

Result<void> Families::allow_clear_text_to(const IpEndpoint& endpoint) const {
  if (!has_key_ || is_selected("stcp") || endpoint.is_wildcard() || endpoint.is_own()) return {};
  return transport_failed(
      fmt::format("{} is on another host, and a process that has a key sends no clear text there: "
                  "use tls at both ends, or add t to XORP_PF here",
                  endpoint.to_string()));
}

std::shared_ptr<const Family> Families::find(std::string_view name) const {
  const auto found = std::ranges::find(known_, name, &Family::name);
  return found == known_.end() ? nullptr : *found;
}

bool is_xorp_family(std::string_view name) { return name == "unix" || name == "stcp"; }

}  // namespace xipc
