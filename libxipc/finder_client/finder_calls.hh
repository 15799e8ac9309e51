#pragma once

#include <memory>
#include <vector>

#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/engine/limits.hh"

namespace xipc {

class Watches;

/// Hears that a target's resolutions are no longer true: one method's, or with no method all.
using Forget = std::function<void(std::string_view target, std::string_view method)>;

/// Answers finder_client/0.2, which the finder calls over the link, on `link_handlers`. Tunneled
/// calls run the router's own `methods`. The arguments must outlive the subscriptions.
std::vector<Subscription> serve_finder_calls(MethodHost& link_handlers,
                                             const std::shared_ptr<Dispatcher>& methods,
                                             Watches& watches, const Limits& limits,
                                             const Forget& forget);

}  // namespace xipc
