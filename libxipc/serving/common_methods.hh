#pragma once

#include <string>
#include <vector>

#include "libxipc/dispatch/method_host.hh"
#include "libxipc/serving/process_status.hh"

namespace xipc {

/// What common/0.1 tells, and what it sets off.
struct ProcessState {
  std::string name;
  /// If it is empty, the library's version is given.
  std::string version{};
  ProcessStatus status = ProcessStatus::ready;
  std::string reason = "Ready";
  UniqueFunction<void()> on_startup = +[] {};
  UniqueFunction<Result<void>()> on_shutdown{};
};

/// Offers common/0.1. `state` must outlive the subscriptions.
std::vector<Subscription> serve_common(MethodHost& host, ProcessState& state);

}  // namespace xipc
