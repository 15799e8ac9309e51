#pragma once

// What the code that xrlgen writes needs.

#include "libxipc/dispatch/method_host.hh"
#include "libxipc/router/client.hh"
#include "libxipc/router/router.hh"
#include "libxipc/wire/fields.hh"
