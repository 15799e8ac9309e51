#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "libxipc/wire/result.hh"

namespace route_feed {

/// The cells of a row that make a route. One that the row lacks is empty.
struct RouteCells {
  std::string prefix;
  std::string nexthop;
  std::string metric;
};

/// Whether any cell has the look of an IP address or a prefix, valid or not.
bool holds_address(std::string_view line);

/// Which cell holds what. With no header, rows are `prefix nexthop [metric]`.
class Columns {
 public:
  /// Nothing if the line is not a header row.
  static std::optional<Columns> from_header(std::string_view line);

  /// It is one line, unless a column of notes has a quoted cell that holds several.
  [[nodiscard]] std::string_view first_row(std::string_view text) const;

  /// Fails if the row has more cells than there are columns.
  [[nodiscard]] xipc::Result<RouteCells> pick(std::string_view row) const;

 private:
  /// If it is unset, any run of separators is one.
  std::optional<char> separator_;
  std::size_t count_ = 3;
  std::size_t prefix_ = 0;
  std::size_t nexthop_ = 1;
  std::size_t metric_ = 2;
};

}  // namespace route_feed
