#pragma once

// The API for callbacks, with a finder and a RIB for tests. It does not include Asio.

#include "libxipc/testbed/stand_in_rib.hh"
#include "libxipc/testbed/testbed.hh"
