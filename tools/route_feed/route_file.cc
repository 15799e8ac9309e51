#include "route_file.hh"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "columns.hh"
#include "libxipc/base/number.hh"
#include "listings.hh"
#include "text_file.hh"

namespace route_feed {
namespace {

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
  if (cells.prefix == "default" || cells.prefix == "[::]/0") return Network();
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

  Route route{.path = Path<Address>{*network, *nexthop}};
  if (cells.metric.empty()) return route;
  const auto metric = parse_metric(cells.metric);
  if (!metric) {
    return xipc::bad_args(fmt::format("the metric {} is not a whole number from 0 to {}",
                                      xipc::excerpt(cells.metric), UINT32_MAX));
  }
  route.metric = *metric;
  return route;
}

/// How tables of routes say that a route is connected, or discards its packets.
bool means_no_nexthop(std::string_view cell) {
  return is_one_of(cell, "0.0.0.0 :: [::] * - On-link");
}

/// Nothing if the route has no next hop.
xipc::Result<std::optional<Route>> parse_cells(const xipc::Result<RouteCells>& cells) {
  if (!cells) return cells.error();
  if (cells->prefix.empty()) return xipc::bad_args("the prefix is missing");
  const bool is_default = cells->prefix == "default";
  const bool is_destination =
      is_default || cells->prefix == "[::]/0" || is_address_like(cells->prefix);
  if (is_destination && means_no_nexthop(cells->nexthop)) return std::optional<Route>();

  const bool is_ipv6 = (is_default ? cells->nexthop : cells->prefix).find(':') != std::string::npos;
  const auto route = is_ipv6 ? parse_route<xipc::Ipv6>(*cells) : parse_route<xipc::Ipv4>(*cells);
  if (!route) return route.error();
  return std::optional(*route);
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
      std::string_view row = text.substr(0, text.find('\n'));
      if (!is_blank_or_comment(row) && !is_rule(row)) row = take_row(text);
      line_ += 1 + static_cast<std::size_t>(std::ranges::count(row, '\n'));
      text.remove_prefix(std::min(row.size() + 1, text.size()));
    }
    note_count("routes skipped for having no next hop", without_nexthop_);
    note_count("BGP paths skipped after the first for their prefix", further_paths_);
    if (header_without_metric_ != 0) {
      file_.notes.push_back(fmt::format(
          "the header on line {} names no metric or cost, so its routes have the metric 1",
          header_without_metric_));
    }
    return std::move(file_);
  }

 private:
  using Network = std::variant<xipc::Ipv4Net, xipc::Ipv6Net>;

  /// Takes the row that `text` starts with, and returns it.
  std::string_view take_row(std::string_view text) {
    const std::string_view row = table_.first_row(text);
    const auto route = parse_cells(table_.pick(row));
    if (route) {
      add(*route);
      if (header_without_metric_ == 0) header_without_metric_ = table_.header_without_metric();
    } else if (const auto listed = read_listed_route(text)) {
      take_listed(*listed);
      return text.substr(0, listed->size);
    } else if (table_.take_header(row, line_)) {
      if (!seen_address_) file_.bad_lines.clear();  // They were a title.
    } else {
      seen_address_ = seen_address_ || holds_address(row);
      refuse(route.error().note + (seen_address_ ? "" : "; if this is a title, put # before it"));
    }
    return row;
  }

  void take_listed(const ListedRoute& listed) {
    seen_address_ = true;
    const auto route = parse_cells(listed.cells);
    if (!route) return refuse(route.error().note);
    add(*route, listed.is_bgp_path);
    if (listed.nexthops > 1) {
      refuse(fmt::format("the route has {} next hops, and the first is the one used",
                         listed.nexthops));
    }
  }

  /// XORP's RIB would answer "okay" to a second route for a prefix, and drop it.
  void add(std::optional<Route> route, bool is_bgp_path = false) {
    seen_address_ = true;
    if (!route) {
      ++without_nexthop_;
      return;
    }
    route->line = line_;
    const auto network_of = [](const auto& path) { return Network(path.network); };
    const auto [first, is_new] = first_lines_.emplace(std::visit(network_of, route->path), line_);
    if (is_new) {
      file_.routes.push_back(*route);
    } else if (is_bgp_path) {
      ++further_paths_;
    } else {
      refuse(fmt::format("line {} has the same prefix, and is the one used", first->second));
    }
  }

  void refuse(std::string reason) { file_.bad_lines.push_back({line_, std::move(reason)}); }

  void note_count(std::string_view what, std::size_t count) {
    if (count > 0) file_.notes.push_back(fmt::format("{}: {}", what, count));
  }

  RouteFile file_;
  Table table_;
  std::unordered_map<Network, std::size_t> first_lines_;
  std::size_t line_ = 1;
  std::size_t without_nexthop_ = 0;
  std::size_t further_paths_ = 0;
  std::size_t header_without_metric_ = 0;
  bool seen_address_ = false;
};

}  // namespace

RouteFile parse_routes(std::string_view text) { return Parser().parse(text); }

std::string to_string(const Route& route) {
  return std::visit(
      [&route](const auto& path) {
        return fmt::format("{} {} {}", path.network.to_string(), path.nexthop.to_string(),
                           route.metric);
      },
      route.path);
}

}  // namespace route_feed
