#pragma once

// Who may connect to a socket file. The kernel keeps out the rest, at no cost to us.

#include <string>

#include "libxipc/transports/family.hh"

namespace xipc {

/// Opens a socket that has mode 0600 to the group xorp, and to `others`.
Result<void> grant_access(const std::string& path, const Accounts& others);

/// Whether that socket is kept from this process, and not just until grant_access() has run.
bool is_access_denied(const std::string& path);

}  // namespace xipc
