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
  /// Whether the client has yet to answer some that were sent.
  std::function<bool(ClientId)> awaits_answer;
};

class DirectoryService {
 public:
  virtual ~DirectoryService() = default;

  /// Until then, a class is not resolved while its oldest instance may have yet to come back from
  /// an earlier finder.
  virtual void stop_awaiting_returns() = 0;
};

/// Offers the finder's own interfaces on `dispatcher` for as long as the result is kept. The
/// arguments must outlive the result.
std::unique_ptr<DirectoryService> serve_directory(Dispatcher& dispatcher, Directory& directory,
                                                  const Permits& permits, Postman postman);

}  // namespace xipc::finder
