#pragma once

#include <functional>
#include <memory>

#include "finder/directory.hh"
#include "finder/permits.hh"
#include "libxipc/engine/dispatcher.hh"

namespace xipc::finder {

/// Offers the finder's own interfaces on `dispatcher` for as long as the result is kept. `changed`
/// runs when a call has left notices in the directory. The arguments must outlive the result.
std::shared_ptr<void> serve_directory(Dispatcher& dispatcher, Directory& directory,
                                      const Permits& permits, std::function<void()> changed);

}  // namespace xipc::finder
