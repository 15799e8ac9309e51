#pragma once

#include <memory>
#include <string>

#include "libxipc/transports/family.hh"

namespace xipc {

/// The family `unix`: UNIX stream sockets, as XORP has them.
std::shared_ptr<const Family> make_unix_family();

/// For a finder, whose path is well known.
Result<std::unique_ptr<Listener>> listen_unix(const std::string& path,
                                              const Accounts& also_admitted = {});
Result<std::unique_ptr<Channel>> dial_unix(const std::string& path);

/// Listens in the abstract namespace. Any local user can connect, so check the credentials.
Result<std::unique_ptr<Listener>> listen_abstract(const std::string& name);

}  // namespace xipc
