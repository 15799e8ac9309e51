#pragma once

// The API of a module, with a table that keeps its routes in the RIB. It does not include Asio.

#include "libxipc/module.hh"
#include "libxipc/rib/route_table.hh"
