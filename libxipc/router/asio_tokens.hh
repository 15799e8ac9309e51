#pragma once

// For programs that include this path.

#include "libxipc/operations/asio_tokens.hh"
#include "libxipc/router/operation.hh"
