#pragma once

// The commands of xrl. Each throws Failure if a call fails, and SetupError for bad usage.

#include "tools/xrl/options.hh"

namespace xipc::tools {

void run_list(const XrlOptions& options);
void run_describe(const XrlOptions& options);
void run_call(const XrlOptions& options);
void run_watch(const XrlOptions& options);
void run_ping(const XrlOptions& options);
void run_stats(const XrlOptions& options);
void run_top(const XrlOptions& options);
void run_monitor(const XrlOptions& options);
void run_capture(const XrlOptions& options);
/// False if it has reported a target that is not ready.
bool run_health(const XrlOptions& options);
void run_metrics(const XrlOptions& options);
void run_keygen(const XrlOptions& options);
void run_complete(const XrlOptions& options);

}  // namespace xipc::tools
