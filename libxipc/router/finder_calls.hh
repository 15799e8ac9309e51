#pragma once

#include <memory>
#include <vector>

#include "libxipc/engine/dispatcher.hh"

namespace xipc {

class Destinations;
class Watches;

/// Answers finder_client/0.2, which the finder calls over the link, on `link_handlers`. Tunneled
/// calls run the router's own `methods`. The arguments must outlive the subscriptions.
std::vector<Subscription> serve_finder_calls(MethodHost& link_handlers,
                                             const std::shared_ptr<Dispatcher>& methods,
                                             Destinations& destinations, Watches& watches);

}  // namespace xipc
