#pragma once

// For programs that include this path.

#include "libxipc/operations/tokens.hh"
#include "libxipc/router/options.hh"
