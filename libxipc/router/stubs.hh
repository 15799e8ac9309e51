#pragma once

// What the code that xrlgen writes needs.

#include "libxipc/dispatch/method_host.hh"
#include "libxipc/router/client.hh"
#include "libxipc/router/router.hh"
#include "libxipc/router/target_methods.hh"
#include "libxipc/wire/fields.hh"
