#pragma once

#include <string>
#include <vector>

#include "tools/common/statements.hh"

namespace xipc::tools {

/// Judges each oddity of a call by the value that it falls in, and returns the warnings. Puts in
/// the space that XORP makes of a comment inside text. Throws InputError, with the cause alone, for
/// a blank that splits a number, a word or an address.
std::vector<std::string> settle_oddities(Statement& call);

}  // namespace xipc::tools
