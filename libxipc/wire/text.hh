#pragma once

// Atoms in text form: `name:type=value`, joined by `&`.

#include <string>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/wire/args.hh"

namespace xipc {

/// Writes a space as `+`, and control, non-ASCII and reserved bytes as `%XX`.
XIPC_API std::string escape(std::string_view text);
XIPC_API Result<std::string> unescape(std::string_view text);

/// Refuses any value that does not fit its type, with a 101 that names the argument.
XIPC_API Result<Args> parse_args(std::string_view text, unsigned max_nesting = default_max_nesting);

/// Appends one atom whose value is given as plain text, with no escapes. A list is the exception:
/// its value is its members in text form.
XIPC_API Result<void> add_parsed(Args& args, std::string_view name, AtomType type,
                                 std::string_view value);

/// Byte for byte as XORP prints them.
XIPC_API std::string to_text(const ArgsView& args);

/// An atom's value as plain text, which add_parsed() reads back.
XIPC_API std::string value_text(const AtomView& atom);

}  // namespace xipc
