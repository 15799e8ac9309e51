#pragma once

#include <cstdint>
#include <memory>

#include "libxipc/base/buffer.hh"
#include "libxipc/base/near_deadlines.hh"
#include "libxipc/dispatch/dispatch_context.hh"
#include "libxipc/engine/budget.hh"

namespace xipc {

/// What the sessions of one router or finder share.
struct SessionContext : DispatchContext {
  SessionContext(const Limits& limits, Logger logger,
                 std::function<void(std::exception_ptr)> defer_exception)
      : DispatchContext{{std::move(defer_exception)}, std::move(logger)}, limits(limits) {}

  Limits limits;
  Budget budget{limits};
  /// Shared with the other routers on the event loop.
  std::shared_ptr<NearDeadlines> near_deadlines = std::make_shared<NearDeadlines>();
  /// Every session reads into this and keeps only what is left over, so idle ones hold no buffer.
  Buffer scratch;
  /// As BoundLabels::room.
  Buffer joined_atoms;
  std::uint64_t last_session_id = 0;
};

}  // namespace xipc
