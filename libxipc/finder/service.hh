#pragma once

#include <functional>
#include <memory>

#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/finder/directory.hh"
#include "libxipc/finder/permits.hh"

namespace xipc::finder {

/// Sends the notices that wait in the directory.
struct Postman {
  /// After the reply to the call in progress, and before it.
  std::function<void()> send_soon;
  std::function<void()> send_now;
};

/// Offers the finder's own interfaces on `dispatcher` for as long as the result is kept. The
/// arguments must outlive the result.
std::shared_ptr<void> serve_directory(Dispatcher& dispatcher, Directory& directory,
                                      const Permits& permits, Postman postman);

}  // namespace xipc::finder
