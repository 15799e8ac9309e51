#pragma once

#include "libxipc/base/bytes.hh"

namespace xipc {

/// Gives the peer of a UNIX socket that is full the rest of its stream, without waiting for it. The
/// first byte goes through the socket, with a file in memory attached that holds the others.
void hand_over_last_records(int socket, Bytes rest);

}  // namespace xipc
