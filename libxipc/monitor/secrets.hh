#pragma once

// What a monitor must not be shown. A key is a dash and 16 or 32 hex digits, from our finder and
// from XORP's. It is hidden wherever it stands, since XRLs travel as arguments and in notes too.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/wire/atom.hh"

namespace xipc {

/// A method's name, less its key if it has one.
std::string_view without_key(std::string_view method);

/// With `*` for each digit of each key.
std::string with_keys_hidden(std::string_view text);

/// The same atoms, with `*` for each byte of a key or of a finder's cookie.
std::vector<std::uint8_t> with_secrets_hidden(const ArgsView& args);

}  // namespace xipc
