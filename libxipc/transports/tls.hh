#pragma once

#include <memory>

#include "libxipc/transports/family.hh"
#include "libxipc/transports/key_file.hh"
#include "libxipc/transports/tcp.hh"

namespace xipc {

/// The host in the address of a listener that takes connections at every address of the finder's
/// host. A caller puts in its place the address at which it reaches the finder.
inline constexpr std::string_view finders_host = "0.0.0.0";

/// The family `tls`. With no keys, it can neither listen nor dial, and says why.
std::shared_ptr<const Family> make_tls_family(std::shared_ptr<KeyFile> keys);

/// As listen_tcp() and dial_tcp().
Result<std::unique_ptr<Listener>> listen_tls(const IpEndpoint& endpoint,
                                             std::shared_ptr<KeyFile> keys,
                                             TcpBinding binding = {});
Result<std::unique_ptr<Channel>> dial_tls(const IpEndpoint& endpoint,
                                          std::shared_ptr<KeyFile> keys);

/// Whether tls can be used with these keys, which may be null.
Result<void> prepare_tls(const std::shared_ptr<KeyFile>& keys);

}  // namespace xipc
