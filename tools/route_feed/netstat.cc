#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "libxipc/base/number.hh"
#include "listings.hh"

namespace route_feed {
namespace {

/// BSD leaves out the zero octets at the end, and the length of a host or of a classful network.
xipc::Result<RouteCells> with_bsd_prefix(RouteCells route, bool is_host) {
  std::string& prefix = route.prefix;
  const bool has_length = prefix.find('/') != absent;
  if (prefix.find(':') != absent) {
    if (is_host && !has_length) route.mask = "128";
    return route;
  }
  const auto first = xipc::parse_integer<unsigned>(prefix.substr(0, prefix.find_first_of("./")));
  if (!first) return route;
  const auto octets = 1 + std::ranges::count(prefix, '.');
  if (!has_length) {
    const int of_class = *first < 128 ? 1 : *first < 192 ? 2 : 3;
    if (octets != (is_host ? 4 : of_class)) {
      return xipc::bad_args("netstat does not show how long " + xipc::excerpt(prefix) + " is");
    }
    route.mask = std::to_string(8 * octets);
  }
  for (auto more = octets; more < 4; ++more) {
    prefix.insert(std::min(prefix.find('/'), prefix.size()), ".0");
  }
  return route;
}

}  // namespace

Listing::Line Netstat::take_heading(std::string_view line) {
  const std::string words = single_spaced(line);
  if (words == "Routing tables" || words == "Kernel IP routing table" ||
      words == "Kernel IPv6 routing table" || is_one_of(words, "Internet: Internet6:")) {
    return Line::title;
  }
  if (!words.starts_with("Destination ")) return Line::other;
  Cells headings = split_loosely(line);
  std::erase(headings, "Hop");
  if (headings.size() < 4 || !is_one_of(headings[1], "Gateway Next") ||
      !is_one_of(headings[headings[2] == "Genmask" ? 3 : 2], "Flags Flag") ||
      !is_one_of(headings.back(), "Iface If Netif Interface Expire")) {
    return Line::other;
  }
  headings_ = std::move(headings);
  return Line::header;
}

ListedRoute Netstat::read(std::string_view text) const {
  const std::string_view line = first_line(text);
  // The # of a gateway such as link#4 starts no comment.
  const Cells row =
      split_loosely(boost::algorithm::replace_first_copy(std::string(line), "link#", "link"));
  const auto under = [&](std::string_view names) {
    for (std::size_t column = 0; column < std::min(row.size(), headings_.size()); ++column) {
      if (is_one_of(headings_[column], names)) return row[column];
    }
    return std::string();
  };
  const bool is_linux = headings_[2] == "Genmask" || headings_[2] == "Flag";
  const std::string marks = under("Flags Flag");
  // Linux fills every column. On BSD, those after the flags may be blank.
  if (row.size() < (is_linux ? headings_.size() : 4) || is_address_like(marks)) {
    return {xipc::bad_args("this row does not fit the header of netstat or route"), line.size()};
  }
  // Not by a gateway; or Linux's reject; or BSD's reject, blackhole, or for one interface only.
  if (marks.find('G') == absent || marks.find_first_of(is_linux ? "!" : "RBI") != absent) {
    return {RouteCells{"default", "-"}, line.size()};
  }
  const RouteCells route{row[0] == "[::]/0" ? "::/0" : row[0], row[1].substr(0, row[1].find('%')),
                         under("Metric Met"), under("Genmask")};
  return {is_linux ? route : with_bsd_prefix(route, marks.find('H') != absent), line.size()};
}

}  // namespace route_feed
