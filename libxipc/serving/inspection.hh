#pragma once

#include <vector>

#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/io/session_group.hh"

namespace xipc {

/// Offers xipc_inspect/0.1, which describes the dispatcher's methods and the group's connections.
/// Both must outlive the subscriptions.
std::vector<Subscription> serve_inspection(Dispatcher& dispatcher, const SessionGroup& group,
                                           UniqueFunction<std::size_t()> count_pending_calls);

}  // namespace xipc
