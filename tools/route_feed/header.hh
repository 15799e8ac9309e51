#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "text_file.hh"

namespace route_feed {

/// What a header row says. The default stands for no header: `prefix nexthop [metric]`.
struct Header {
  /// Nothing if the line does not name a prefix and a next hop.
  static std::optional<Header> parse(std::string_view line);

  /// Whether the column holds a part of the route.
  [[nodiscard]] bool is_used(std::size_t column) const;
  /// Whether the column is used, or has a heading that tables of routes commonly have.
  [[nodiscard]] bool is_known(std::size_t column) const;
  [[nodiscard]] bool has_unknown_column() const;

  /// Their letters alone, in lower case. Empty if the columns are those of no header.
  Words headings;
  /// If it is unset, any run of separators is one.
  std::optional<char> separator;
  std::size_t count = 3;
  std::size_t prefix = 0;
  std::size_t nexthop = 1;
  std::size_t metric = 2;
  std::size_t mask = absent;
  /// Another column whose name makes it the metric just as well.
  std::size_t rival_metric = absent;

  /// The line could also be a title that happens to hold the names of columns.
  bool may_be_title = false;
  /// It even reads as one, as "Routes via uplink A" does.
  bool is_phrase = false;
};

}  // namespace route_feed
