#pragma once

#include "libxipc/base/burst_memory.hh"
#include "libxipc/base/callback_runner.hh"
#include "libxipc/base/load.hh"
#include "libxipc/base/log.hh"
#include "libxipc/base/task_queue.hh"
#include "libxipc/observe/call_observers.hh"

namespace xipc {

/// What the methods of one router or finder share.
struct DispatchContext : CallbackRunner {
  Logger logger;
  CallObservers observers{};
  /// The calls that were given up, and that their handlers still hold.
  Load abandoned{};
  BurstMemory burst_memory{};
  /// Last, since its tasks may use the rest.
  TaskQueue tasks{};
};

}  // namespace xipc
