#include <fmt/format.h>

#include <algorithm>
#include <span>
#include "listings.hh"

namespace route_feed {
namespace {

constexpr std::string_view route_types =
    "unicast local broadcast multicast anycast blackhole unreachable prohibit throw";
constexpr std::string_view flags =
    "nexthop \\ onlink linkdown dead pervasive notify offload trap rt_offload rt_trap "
    "rt_offload_failed";
constexpr std::string_view attributes =
    "via metric table dev proto scope src pref expires weight nhid error realm realms mtu advmss "
    "hoplimit window cwnd initcwnd initrwnd ssthresh rtt rttvar rto_min reordering features "
    "quickack congctl fastopen_no_cookie";
/// Without one of these, a route would take other packets, or send them in another form.
constexpr std::string_view conditions = "from tos encap";

bool is_keyword(std::string_view word) {
  return is_one_of(word, attributes) || is_one_of(word, flags) || is_one_of(word, conditions);
}

/// Takes `words`, which follow the destination, into `route`.
xipc::Result<RouteCells> with_attributes(RouteCells route, std::span<const std::string> words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::string& name = *word;
    if (is_one_of(name, flags)) continue;
    if (is_one_of(name, conditions)) {
      return xipc::bad_args(fmt::format("the RIB cannot hold a route with \"{}\"", name));
    }
    if (!is_one_of(name, attributes)) {
      return xipc::bad_args(xipc::excerpt(name) + " is not a known word of ip route");
    }
    if (++word != words.end() && is_one_of(*word, "lock inet inet6")) ++word;
    if (word == words.end()) return xipc::bad_args(fmt::format("\"{}\" has no value", name));

    if (name == "via" && route.nexthop.empty()) route.nexthop = *word;
    if (name == "metric") route.metric = *word;
    if (name == "table" && *word != "main") {
      return xipc::bad_args(fmt::format("the route is in the table {}; list that table by itself",
                                        xipc::excerpt(*word)));
    }
  }
  return route;
}

/// A route with several next hops has a line for each, which starts with `nexthop`.
std::size_t size_with_nexthop_lines(std::string_view text, std::size_t size) {
  while (true) {
    const std::size_t next = text.find_first_not_of(" \t", size + 1);
    if (next == absent || !text.substr(next).starts_with("nexthop ")) return size;
    size = std::min(text.find('\n', next), text.size());
  }
}

}  // namespace

std::optional<ListedRoute> read_ip_route(std::string_view text) {
  const std::string_view line = first_line(text);
  Cells words = split_loosely(line);
  const bool has_type = !words.empty() && is_one_of(words[0], route_types);
  const bool forwards = !has_type || words[0] == "unicast";
  if (has_type) words.erase(words.begin());
  if (words.empty() || (words[0] != "default" && !is_address_like(words[0]))) return std::nullopt;
  if (words.size() > 1 && !is_keyword(words[1])) return std::nullopt;

  const std::size_t size = size_with_nexthop_lines(text, line.size());
  for (std::size_t end = line.size(); end < size; end = text.find('\n', end + 1)) {
    for (std::string& word : split_loosely(text.substr(end + 1))) words.push_back(std::move(word));
  }
  if (words.size() == 1 && !has_type) return std::nullopt;

  RouteCells route{.prefix = words[0]};
  const auto nexthops = static_cast<std::size_t>(std::ranges::count(words, "via"));
  if (nexthops == 0 || !forwards) {
    // ip prints a type or a device for each of these, so any other line is a mistake.
    const bool is_listed = has_type || std::ranges::count(words, "dev") > 0;
    if (is_listed) route.nexthop = "-";
    return ListedRoute{route, size};
  }
  if (route.prefix != "default" && route.prefix.find('/') == absent) {
    route.prefix += route.prefix.find(':') == absent ? "/32" : "/128";
  }
  return ListedRoute{with_attributes(route, std::span(words).subspan(1)), size, nexthops};
}

}  // namespace route_feed
