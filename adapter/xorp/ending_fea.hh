#pragma once

// An FEA that is told to end frees its data plane at once, and then goes on serving until its
// finder has answered it. A route, a lookup or a change of an interface would crash it then.

#include "libxipc/xipc.hh"

namespace xipc::adapter {

/// For a method of the target `fea`. Once the FEA has been told to end, calls for its services stay
/// unanswered, and so fail as it exits. An error at once would be worse: a daemon survives the loss
/// of a call to a dying FEA, but several abort if it refuses one.
Handler until_fea_ends(std::string_view method, Handler handler);

}  // namespace xipc::adapter
