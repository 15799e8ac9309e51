#include "libxipc/finder/seniority.hh"

#include <fmt/format.h>

#include "libxipc/base/number.hh"
#include "libxipc/base/split.hh"

namespace xipc::finder {

std::optional<Seniority> Seniority::of(std::string_view cookie) {
  take_until(cookie, '-');
  // Signed, so that there are always later times.
  const auto birth = parse_integer<std::int64_t>(take_until(cookie, '-'));
  if (!birth || (cookie != "first" && cookie != "later")) return std::nullopt;
  return Seniority{static_cast<std::uint64_t>(*birth), cookie == "first"};
}

std::string Seniority::cookie(std::string_view secret) const {
  return fmt::format("{}-{}-{}", secret, birth, is_first ? "first" : "later");
}

}  // namespace xipc::finder
