#pragma once

#include <memory>

#include "libxipc/base/log.hh"
#include "libxipc/observe/call_observers.hh"

namespace xipc {

/// XRLTRACE: logs a line when a call starts, and one with its result and its time when it ends. The
/// finder's calls to a router are left to FINDERTRACE.
class CallTracer final : public CallObserver {
 public:
  /// Both must outlive it. A call that ends after it has gone is not logged.
  CallTracer(CallObservers& observers, const Logger& logger)
      : logger_(&logger, [](const Logger*) {}), attachment_(observers.attach(*this)) {}

 private:
  [[nodiscard]] bool wants(std::string_view /*method*/) const override { return true; }
  OnCallEnd observe(const CallStart& call) override;

  /// It owns nothing, and only shows the calls that are pending whether we are still there.
  std::shared_ptr<const Logger> logger_;
  Subscription attachment_;
};

}  // namespace xipc
