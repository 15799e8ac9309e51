#pragma once

// Two daemons can each hold as many of the other's calls as the limits allow, while the handlers of
// those calls wait for further calls that no longer fit. Nothing would ever move again.
//
// No message tells of that, so a router judges by what it sees: it holds calls and has answered
// none for the keepalive time, and its own calls have been answered no better. If that is between
// it and one peer, or if both sides of it are full, as in a longer cycle, the excess calls get 212.
// A target that only holds calls, or waits for one that does, is left alone.

#include "libxipc/calling/destinations.hh"

namespace xipc {

/// Call it at each tick.
void break_standoffs(const SessionGroup& group, Destinations& destinations);

}  // namespace xipc
