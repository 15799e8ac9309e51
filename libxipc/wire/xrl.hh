#pragma once

#include <string>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/wire/args.hh"

namespace xipc {

/// A call written like a URL: `finder://rib/rib/0.1/add_route4?metric:u32=1`.
struct XIPC_API Xrl {
  /// A class or an instance; in a resolved XRL, the listener's address.
  std::string target{};
  /// `interface/version/name`, with the key appended in a resolved XRL.
  std::string method{};
  Args args{};
  /// "finder" until the XRL is resolved.
  std::string family = "finder";

  /// `finder://` may be left out.
  static Result<Xrl> parse(std::string_view text, unsigned max_nesting = default_max_nesting);

  [[nodiscard]] std::string to_string() const;
  [[nodiscard]] bool is_resolved() const { return family != "finder"; }

  friend bool operator==(const Xrl&, const Xrl&) = default;
};

/// Whether this can name a class, an instance, a family or an address inside an XRL: 1 to 255
/// printable ASCII characters, without blanks, `/` or `?`.
XIPC_API bool is_xrl_word(std::string_view word);

/// `name` with `_` for each blank and each byte that is not printable. XORP takes any name, and the
/// programs behind its `show rip` end theirs with a line feed.
std::string tidy_name(std::string_view name);

/// Whether this can name a method: as is_xrl_word(), with `/` allowed.
XIPC_API bool is_method_name(std::string_view name);

/// The class in an instance's name of the usual form, or else nothing.
XIPC_API std::string_view class_in(std::string_view instance);

}  // namespace xipc
