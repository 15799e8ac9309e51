#include "listings.hh"

namespace route_feed {

/// TYPE|TIME|B|PEER|PEER_AS|PREFIX|[PATH_ID|]AS_PATH|ORIGIN|NEXT_HOP|LOCAL_PREF|MED|...
std::optional<ListedRoute> read_bgpdump(std::string_view text) {
  const std::string_view line = first_line(text);
  const bool is_update = line.starts_with("BGP4MP");
  if ((!is_update && !line.starts_with("TABLE_DUMP")) || line.find('|') == absent) return {};
  if (is_update) {
    return {{xipc::bad_args("this is a BGP update; give bgpdump a dump of a table"), line.size()}};
  }
  const Cells fields = split_exactly(line, '|', absent).cells;
  constexpr std::size_t prefix = 5;
  const std::size_t nexthop = fields[0].ends_with("_AP") ? 9 : 8;
  const std::size_t med = nexthop + 2;
  // A field after the MED shows that the line was not cut inside it.
  if (fields.size() <= med + 1) {
    return {{xipc::bad_args("this line of bgpdump -m is cut short"), line.size()}};
  }
  return {{.cells = RouteCells{fields[prefix], fields[nexthop], fields[med]},
           .size = line.size(),
           .repeats = "BGP paths skipped after the first for their prefix"}};
}

}  // namespace route_feed
