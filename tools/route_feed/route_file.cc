#include "route_file.hh"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <ostream>

#include "columns.hh"
#include "libxipc/base/number.hh"
#include "listings.hh"
#include "text_file.hh"

namespace route_feed {
namespace {

/// Empty for a route that has no next hop.
using Route = std::variant<std::monostate, xipc::Ipv4Route, xipc::Ipv6Route>;

/// Spreadsheets write 20 as 20.0 or 20.00. But 20.000 may mean twenty thousand, and is refused.
std::optional<std::uint32_t> parse_metric(std::string_view text) {
  if (text.ends_with(".0") || text.ends_with(".00")) text = text.substr(0, text.rfind('.'));
  return xipc::parse_integer<std::uint32_t>(text);
}

/// From `255.255.255.0`, `24` or `/24`.
std::optional<unsigned> parse_mask(std::string_view text) {
  if (const auto mask = xipc::Ipv4::parse(text)) {
    const std::uint32_t bits = mask->to_integer();
    if (std::countl_one(bits) != std::popcount(bits)) return std::nullopt;
    return std::popcount(bits);
  }
  return parse_metric(text.substr(text.starts_with('/') ? 1 : 0));
}

template <typename Address>
xipc::Result<xipc::Prefix<Address>> parse_network(const RouteCells& cells) {
  using Network = xipc::Prefix<Address>;
  if (cells.prefix == "default") return Network();
  if (cells.mask.empty()) return Network::parse(cells.prefix);

  const auto length = parse_mask(cells.mask);
  if (cells.prefix.find('/') == std::string::npos) {
    if (!length) return xipc::bad_args(xipc::excerpt(cells.mask) + " is not a netmask");
    return Network::parse(fmt::format("{}/{}", cells.prefix, *length));
  }
  auto network = Network::parse(cells.prefix);
  if (network && length && *length != network->length()) {
    return xipc::bad_args(fmt::format("the netmask {} contradicts the prefix {}",
                                      xipc::excerpt(cells.mask), xipc::excerpt(cells.prefix)));
  }
  return network;
}

template <typename Address>
xipc::Result<Route> parse_route(const RouteCells& cells) {
  const auto network = parse_network<Address>(cells);
  if (!network) return network.error();
  if (cells.nexthop.empty()) return xipc::bad_args("the next hop is missing");
  const auto nexthop = Address::parse(cells.nexthop);
  if (!nexthop) return xipc::bad_args("the next hop " + nexthop.error().note);

  const auto metric = cells.metric.empty() ? 1 : parse_metric(cells.metric);
  if (!metric) {
    return xipc::bad_args(fmt::format("the metric {} is not a whole number from 0 to {}",
                                      xipc::excerpt(cells.metric), UINT32_MAX));
  }
  return Route(xipc::IpRoute<Address>{*network, *nexthop, *metric});
}

/// How tables of routes say that a route is connected, is the host's own, or discards its packets.
bool means_no_nexthop(std::string_view cell) {
  return is_one_of(cell, "0.0.0.0 :: [::] * - On-link 127.0.0.1 ::1 255.255.255.255");
}

xipc::Result<Route> parse_cells(const xipc::Result<RouteCells>& cells) {
  if (!cells) return cells.error();
  if (cells->prefix.empty()) return xipc::bad_args("the prefix is missing");
  const bool is_default = cells->prefix == "default";
  if ((is_default || is_address_like(cells->prefix)) && means_no_nexthop(cells->nexthop)) {
    return Route();
  }
  const bool is_ipv6 = (is_default ? cells->nexthop : cells->prefix).find(':') != absent;
  return is_ipv6 ? parse_route<xipc::Ipv6>(*cells) : parse_route<xipc::Ipv4>(*cells);
}

/// A line such as `------  ------` under a header.
bool is_rule(std::string_view line) {
  return line.find_first_not_of(" \t-=+|:") == std::string_view::npos &&
         line.find_first_of("-=") != std::string_view::npos;
}

bool is_blank_or_comment(std::string_view line) {
  const std::size_t start = line.find_first_not_of(" \t,;|\"\x1a");
  if (start == std::string_view::npos) return true;
  line.remove_prefix(start);
  return starts_comment(line) || line.starts_with("//") || line.starts_with('!') ||
         line.starts_with("sep=");
}

class Parser {
 public:
  RouteFile parse(std::string_view text) && {
    while (!text.empty()) {
      std::string_view row = first_line(text);
      if (!is_blank_or_comment(row) && !is_rule(row)) row = take_row(text);
      line_ += 1 + static_cast<std::uint32_t>(std::ranges::count(row, '\n'));
      text.remove_prefix(std::min(row.size() + 1, text.size()));
    }
    for (const auto& [what, count] : skipped_) {
      file_.notes.push_back(fmt::format("{}: {}", what, count));
    }
    if (header_without_metric_ != 0) {
      file_.notes.push_back(fmt::format(
          "the header on line {} names no metric or cost, so its routes have the metric 1",
          header_without_metric_));
    }
    return std::move(file_);
  }

 private:
  template <typename A>
  using FirstLines =
      boost::unordered_flat_map<xipc::Prefix<A>, std::uint32_t, std::hash<xipc::Prefix<A>>>;

  /// Takes the row that `text` starts with, and returns it.
  std::string_view take_row(std::string_view text) {
    const std::string_view row = listing_ != nullptr ? first_line(text) : table_.first_row(text);
    const auto route = listing_ != nullptr ? xipc::Error() : parse_cells(table_.pick(row));
    if (route) {
      add(*route);
      if (header_without_metric_ == 0) header_without_metric_ = table_.header_without_metric();
      return row;
    }
    auto listed = read_bgpdump(text);
    if (!listed) listed = read_ip_route(text);
    if (!listed && take_heading(row)) return row;
    if (!listed && listing_ != nullptr) listed = listing_->read(text);
    if (listed) {
      take_listed(*listed);
      return text.substr(0, listed->size);
    }
    seen_address_ = seen_address_ || holds_address(row);
    refuse(route.error().note + (seen_address_ ? "" : "; if this is a title, put # before it"));
    return row;
  }

  bool take_heading(std::string_view row) {
    Listing* owner = nullptr;
    for (Listing* const listing : std::initializer_list<Listing*>{&netstat_, &route_print_}) {
      const Listing::Line line = listing->take_heading(row);
      if (line == Listing::Line::title) return true;
      if (line == Listing::Line::header) owner = listing;
    }
    if (owner == nullptr && !table_.take_header(row, line_)) return false;
    listing_ = owner;
    if (!seen_address_) file_.bad_lines.clear();  // They were a title.
    return true;
  }

  void take_listed(const ListedRoute& listed) {
    seen_address_ = true;
    const auto route = parse_cells(listed.cells);
    if (!route) return refuse(route.error().note);
    add(*route, listed.repeats);
    if (listed.nexthops > 1) {
      refuse(fmt::format("the route has {} next hops, and the first is the one used",
                         listed.nexthops));
    }
  }

  void add(const Route& route, std::string_view repeats = {}) {
    seen_address_ = true;
    if (const auto* ipv4 = std::get_if<xipc::Ipv4Route>(&route)) {
      add(*ipv4, repeats, file_.ipv4, ipv4_lines_);
    } else if (const auto* ipv6 = std::get_if<xipc::Ipv6Route>(&route)) {
      add(*ipv6, repeats, file_.ipv6, ipv6_lines_);
    } else {
      ++skipped_["routes skipped for having no next hop"];
    }
  }

  template <typename A>
  void add(const xipc::IpRoute<A>& route, std::string_view repeats, Routes<A>& routes,
           FirstLines<A>& first_lines) {
    const auto [first, is_new] = first_lines.emplace(route.network, line_);
    if (is_new) {
      routes.push_back({route, line_});
    } else if (!repeats.empty()) {
      ++skipped_[repeats];
    } else {
      refuse(fmt::format("line {} has the same prefix, and is the one used", first->second));
    }
  }

  void refuse(std::string reason) { file_.bad_lines.push_back({line_, std::move(reason)}); }

  RouteFile file_;
  Table table_;
  Netstat netstat_;
  RoutePrint route_print_;
  /// The one whose header is in force, in place of the table's.
  Listing* listing_ = nullptr;
  FirstLines<xipc::Ipv4> ipv4_lines_;
  FirstLines<xipc::Ipv6> ipv6_lines_;
  std::uint32_t line_ = 1;
  std::map<std::string_view, std::size_t> skipped_;
  std::size_t header_without_metric_ = 0;
  bool seen_address_ = false;
};

}  // namespace

RouteFile parse_routes(std::string_view text) { return Parser().parse(text); }

void print_routes(const RouteFile& file, std::ostream& out) {
  const auto print = [&out](const auto& route) {
    out << fmt::format("{} {} {}\n", route.network, route.next_hop, route.metric);
  };
  auto ipv6 = file.ipv6.begin();
  for (const auto& [route, line] : file.ipv4) {
    for (; ipv6 != file.ipv6.end() && ipv6->line < line; ++ipv6) print(ipv6->route);
    print(route);
  }
  for (; ipv6 != file.ipv6.end(); ++ipv6) print(ipv6->route);
}

}  // namespace route_feed
