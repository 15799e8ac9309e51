#pragma once

#include "libxipc/router/options.hh"
#include "libxipc/transports/families.hh"

namespace xipc {

/// Fills in all that could block, or could change its meaning later. Throws SetupError.
RouterOptions with_defaults(RouterOptions options);

/// Throws SetupError.
Families families_of(const RouterOptions& options, const std::shared_ptr<KeyFile>& keys);

/// The numeric address for TCP listeners, and the one at which the finder's host is reached.
std::string listen_host(const RouterOptions& options);
std::string finder_host(const RouterOptions& options);

/// A unique name for an instance of the class. Throws SetupError if that cannot name a class.
std::string new_instance_name(std::string_view class_name, const RouterOptions& options);

/// The interface on which peers with link-local addresses are, or nothing.
std::string link_local_zone(const RouterOptions& options);

}  // namespace xipc
