#pragma once

// Routes as other programs list them. Each has a reader that knows its form, and guesses nothing.

#include <optional>
#include <string_view>

#include "libxipc/base/result.hh"
#include "route_cells.hh"
#include "text_file.hh"

namespace route_feed {

struct ListedRoute {
  /// The next hop is "-" if the route has none, and the first if it has several.
  xipc::Result<RouteCells> cells;
  /// The bytes of text that it took, without its last line end.
  std::size_t size = 0;
  std::size_t nexthops = 1;
  /// If a prefix that comes again is no mistake, what such routes are called when they are counted.
  std::string_view repeats{};
};

// These two know their lines by their form. They give nothing if `text` starts with no such line.
std::optional<ListedRoute> read_ip_route(std::string_view text);
std::optional<ListedRoute> read_bgpdump(std::string_view text);

/// A program whose rows are known by the header above them.
class Listing {
 public:
  enum class Line : std::uint8_t { title, header, other };

  virtual ~Listing() = default;
  virtual Line take_heading(std::string_view line) = 0;
  /// Requires that a header was taken.
  [[nodiscard]] virtual ListedRoute read(std::string_view text) const = 0;
};

/// `route -n` and `netstat -rn`, of Linux, the BSDs and macOS.
class Netstat final : public Listing {
 public:
  Line take_heading(std::string_view line) override;
  [[nodiscard]] ListedRoute read(std::string_view text) const override;

 private:
  Cells headings_;
};

/// Windows' `route print`.
class RoutePrint final : public Listing {
 public:
  Line take_heading(std::string_view line) override;
  [[nodiscard]] ListedRoute read(std::string_view text) const override;

 private:
  /// Those of a row of IPv4 routes, or 0 for IPv6.
  std::size_t cells_ = 0;
  bool is_persistent_ = false;
};

}  // namespace route_feed
