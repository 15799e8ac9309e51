#pragma once

#include "libxipc/base/callback_runner.hh"
#include "libxipc/base/log.hh"
#include "libxipc/observe/call_observers.hh"

namespace xipc {

/// What the methods of one router or finder share.
struct DispatchContext : CallbackRunner {
  Logger logger;
  CallObservers observers{};
};

}  // namespace xipc
