#pragma once

// The whole API for callbacks. It does not include Asio. For completion tokens and coroutines,
// include <libxipc/asio.hh>.

#include "libxipc/io/guest_loop.hh"
#include "libxipc/router/remote_method.hh"
#include "libxipc/router/stubs.hh"
#include "libxipc/wire/text.hh"
#include "libxipc/wire/xrl.hh"
