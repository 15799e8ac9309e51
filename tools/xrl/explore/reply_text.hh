#pragma once

// A reply's values, for people. A peer's text is escaped, and none of it is left out.

#include <string>

#include "libxipc/wire/args.hh"

namespace xipc::tools {

/// One value a line, with the members of a list indented below it.
std::string as_outline(const ArgsView& values);

/// The values that are not lists, and then the lists as columns. Only lists of one length share a
/// table, since the members of others cannot belong together.
std::string as_columns(const ArgsView& values);

}  // namespace xipc::tools
