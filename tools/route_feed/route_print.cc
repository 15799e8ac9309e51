#include "listings.hh"

namespace route_feed {

Listing::Line RoutePrint::take_heading(std::string_view line) {
  const std::string words = single_spaced(line);
  if (words == "Active Routes:" || words == "Persistent Routes:") {
    is_persistent_ = words.starts_with('P');
    return Line::title;
  }
  // A line of the interface list starts as " 12...00 00 5e" does.
  const std::size_t dots = words.find("...");
  if (words == "Interface List" || words == "IPv4 Route Table" || words == "IPv6 Route Table" ||
      words == "None" || (dots != absent && words.find_first_not_of("0123456789") == dots)) {
    return Line::title;
  }
  if (words == "Network Destination Netmask Gateway Interface Metric") {
    cells_ = 5;
  } else if (words == "Network Address Netmask Gateway Address Metric") {
    cells_ = 4;
  } else if (words == "If Metric Network Destination Gateway") {
    cells_ = 0;
  } else {
    return Line::other;
  }
  return Line::header;
}

ListedRoute RoutePrint::read(std::string_view text) const {
  ListedRoute listed{xipc::bad_args("this row does not fit the header of route print"),
                     first_line(text).size()};
  if (is_persistent_) listed.repeats = "persistent routes skipped for being active too";
  Cells row = split_loosely(text);
  if (cells_ != 0) {
    if (row.size() != cells_) return listed;
    listed.cells = RouteCells{row[0], row[2], row.back() == "Default" ? "" : row.back(), row[1]};
    return listed;
  }
  // After a long destination, the gateway has a line of its own.
  const std::string_view rest = text.substr(std::min(listed.size + 1, text.size()));
  if (const Cells next = split_loosely(rest); row.size() == 3 && next.size() == 1) {
    row.push_back(next[0]);
    listed.size += 1 + first_line(rest).size();
  }
  if (row.size() == 4) listed.cells = RouteCells{row[2], row[3], row[1]};
  return listed;
}

}  // namespace route_feed
