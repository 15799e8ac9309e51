#include "route_file.hh"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "columns.hh"
#include "libxipc/wire/number.hh"
#include "text_file.hh"

namespace route_feed {
namespace {

/// Spreadsheets write 20 as 20.0 or 20.00. But 20.000 may mean twenty thousand, and is refused.
std::optional<std::uint32_t> parse_metric(std::string_view text) {
  if (text.ends_with(".0") || text.ends_with(".00")) text = text.substr(0, text.rfind('.'));
  return xipc::parse_integer<std::uint32_t>(text);
}

template <typename Address>
xipc::Result<Route> parse_route(const RouteCells& cells) {
  const auto network = xipc::Prefix<Address>::parse(cells.prefix);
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

xipc::Result<Route> parse_row(const Columns& columns, std::string_view line) {
  const auto cells = columns.pick(line);
  if (!cells) return cells.error();
  if (cells->prefix.empty()) return xipc::bad_args("the prefix is missing");
  const bool is_ipv6 = cells->prefix.find(':') != std::string::npos;
  return is_ipv6 ? parse_route<xipc::Ipv6>(*cells) : parse_route<xipc::Ipv4>(*cells);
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
      if (!is_blank_or_comment(row)) {
        row = columns_.first_row(text);
        take(row);
      }
      line_ += 1 + static_cast<std::size_t>(std::ranges::count(row, '\n'));
      text.remove_prefix(std::min(row.size() + 1, text.size()));
    }
    return std::move(file_);
  }

 private:
  using Network = std::variant<xipc::Ipv4Net, xipc::Ipv6Net>;

  void take(std::string_view line) {
    if (const auto route = parse_row(columns_, line)) {
      add(*route);
    } else if (const auto header = Columns::from_header(line)) {
      columns_ = *header;
      if (!seen_address_) file_.bad_lines.clear();  // They were a title.
    } else {
      seen_address_ |= holds_address(line);
      file_.bad_lines.push_back({line_, route.error().note});
    }
  }

  /// XORP's RIB would answer "okay" to a second route for a prefix, and drop it.
  void add(Route route) {
    seen_address_ = true;
    route.line = line_;
    const auto network_of = [](const auto& path) { return Network(path.network); };
    const auto [first, is_new] = first_lines_.emplace(std::visit(network_of, route.path), line_);
    if (is_new) {
      file_.routes.push_back(route);
    } else {
      file_.bad_lines.push_back(
          {line_, fmt::format("line {} has the same prefix, and is the one used", first->second)});
    }
  }

  RouteFile file_;
  Columns columns_;
  std::unordered_map<Network, std::size_t> first_lines_;
  std::size_t line_ = 1;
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
