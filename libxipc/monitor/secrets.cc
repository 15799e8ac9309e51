#include "libxipc/monitor/secrets.hh"

#include <algorithm>
#include <span>

namespace xipc {
namespace {

/// How many digits at the start of `text`, which follows a dash, are a key. Zero if they are not.
std::size_t key_size(std::string_view text) {
  constexpr std::size_t short_key = 16;
  constexpr std::size_t long_key = 32;
  const std::size_t digits = std::min(text.find_first_not_of("0123456789abcdef"), text.size());
  const std::string_view rest = text.substr(digits);
  // An instance's name has the same digits, and then its host.
  if (rest.starts_with('@')) return 0;
  const bool is_cut_by_excerpt = rest.starts_with("...\"");
  return digits == short_key || digits == long_key || is_cut_by_excerpt ? digits : 0;
}

/// `copy` holds the same bytes as `text`.
template <typename Byte>
void hide_keys(std::string_view text, std::span<Byte> copy) {
  for (std::size_t dash = text.find('-'); dash != std::string_view::npos;
       dash = text.find('-', dash + 1)) {
    std::ranges::fill(copy.subspan(dash + 1, key_size(text.substr(dash + 1))), '*');
  }
}

}  // namespace

std::string_view without_key(std::string_view method) {
  const std::size_t dash = method.rfind('-');
  if (dash == std::string_view::npos || key_size(method.substr(dash + 1)) == 0) return method;
  return method.substr(0, dash);
}

std::string with_keys_hidden(std::string_view text) {
  std::string copy(text);
  hide_keys(text, std::span(copy));
  return copy;
}

std::vector<std::uint8_t> with_secrets_hidden(const ArgsView& args) {
  std::vector<std::uint8_t> copy(args.bytes().begin(), args.bytes().end());
  const auto copy_of = [&](std::string_view text) {
    const auto offset = static_cast<std::size_t>(bytes_of(text).data() - args.bytes().data());
    return std::span(copy).subspan(offset, text.size());
  };
  std::vector<ArgsView> lists{args};
  while (!lists.empty()) {
    const ArgsView list = lists.back();
    lists.pop_back();
    for (const AtomView& atom : list) {
      if (const auto members = atom.get<ArgsView>()) lists.push_back(*members);
      const auto text = atom.get<std::string_view>();
      if (!text || text->empty()) continue;
      if (atom.name == "in_cookie" || atom.name == "out_cookie") {
        std::ranges::fill(copy_of(*text), '*');
      } else {
        hide_keys(*text, copy_of(*text));
      }
    }
  }
  return copy;
}

}  // namespace xipc
