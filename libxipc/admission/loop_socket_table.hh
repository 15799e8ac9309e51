#pragma once

#include "libxipc/io/event_loop.hh"
#include "libxipc/transports/socket_table.hh"

namespace xipc {

/// The one table of that loop, which lasts as long. To open one costs more than to look in it.
SocketTable& socket_table_of(EventLoop loop);

}  // namespace xipc
