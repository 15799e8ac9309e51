#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "header.hh"
#include "libxipc/base/result.hh"
#include "route_cells.hh"

namespace route_feed {

/// Tells which cell of a row holds what, from the header rows that it has been given.
class Table {
 public:
  /// False if the line is not a header row.
  bool take_header(std::string_view line, std::size_t line_number);

  /// It is one line, unless a column of notes has a quoted cell that holds several.
  [[nodiscard]] std::string_view first_row(std::string_view text) const;

  /// Fails if the row does not fit the columns, or fits them in two ways.
  xipc::Result<RouteCells> pick(std::string_view row);

  /// The line of the header in force, if its metric may be under an unknown heading. Else 0.
  [[nodiscard]] std::size_t header_without_metric() const {
    return header_.metric == absent && header_.has_unknown_column() ? header_line_ : 0;
  }

 private:
  xipc::Result<RouteCells> pick_in_doubt(std::string_view row);

  Header header_;
  std::size_t header_line_ = 0;
  /// A later line that is a title or a new header, until a row shows which.
  std::optional<Header> doubtful_;
  std::size_t doubtful_line_ = 0;
};

}  // namespace route_feed
