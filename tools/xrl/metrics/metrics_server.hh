#pragma once

#include <functional>
#include <string>

namespace xipc::tools {

/// Answers GET /metrics with what `scrape` returns, until SIGINT, SIGTERM or SIGHUP. `scrape` may
/// block: it runs on another thread, once for all the requests that wait.
///
/// `address` is a port or `host:port`, and with no host it means loopback. Throws SetupError if it
/// is neither, and std::system_error if it cannot be bound.
void serve_metrics(const std::string& address, std::function<std::string()> scrape);

}  // namespace xipc::tools
