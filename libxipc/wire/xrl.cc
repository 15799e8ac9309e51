#include "libxipc/wire/xrl.hh"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "libxipc/base/split.hh"
#include "libxipc/wire/text.hh"

namespace xipc {
namespace {

constexpr std::size_t longest_name = 255;
constexpr std::size_t room_for_key = 65;

bool is_visible(char c) { return c > ' ' && c <= '~'; }

bool is_name(std::string_view name, std::size_t longest) {
  return !name.empty() && name.size() <= longest &&
         std::ranges::all_of(name, [](char c) { return is_visible(c) && c != '?'; });
}

}  // namespace

Result<Xrl> Xrl::parse(std::string_view text, unsigned max_nesting) {
  std::string_view arguments = text;
  std::string_view path = take_until(arguments, '?');

  Xrl xrl;
  if (const std::size_t scheme_end = path.find("://"); scheme_end != std::string_view::npos) {
    xrl.family = path.substr(0, scheme_end);
    path.remove_prefix(scheme_end + 3);
  }
  xrl.target = take_until(path, '/');
  xrl.method = path;
  if (!is_xrl_word(xrl.family) || !is_xrl_word(xrl.target) ||
      !is_name(xrl.method, longest_name + room_for_key)) {
    return bad_args(fmt::format("{} is not an XRL: write target/interface/version/method?arguments",
                                excerpt(text)));
  }

  auto args = parse_args(arguments, max_nesting);
  if (!args) return args.error();
  xrl.args = std::move(*args);
  return xrl;
}

std::string Xrl::to_string() const {
  return fmt::format("{}://{}/{}{}{}", family, target, method, args.empty() ? "" : "?",
                     to_text(args));
}

bool is_xrl_word(std::string_view word) {
  return is_method_name(word) && word.find('/') == std::string_view::npos;
}

std::string tidy_name(std::string_view name) {
  std::string tidy(name);
  std::ranges::replace_if(tidy, std::not_fn(is_visible), '_');
  return tidy;
}

bool is_method_name(std::string_view name) { return is_name(name, longest_name); }

std::string_view class_in(std::string_view instance) {
  constexpr std::size_t random_digits = 32;
  const std::size_t at = instance.rfind('@');
  if (at == std::string_view::npos) return {};
  const std::size_t dash = instance.rfind('-', at);
  const bool is_usual = dash != std::string_view::npos && at - dash - 1 == random_digits;
  return instance.substr(0, is_usual ? dash : 0);
}

}  // namespace xipc
