#pragma once

// The API with Asio's vocabulary: completion tokens, coroutine handlers and address conversions.

#include "libxipc/operations/asio_tokens.hh"
#include "libxipc/router/asio_addresses.hh"
#include "libxipc/router/asio_coroutines.hh"
#include "libxipc/xipc.hh"
