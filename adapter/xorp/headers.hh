#pragma once

// XORP's headers, which hold dynamic exception specifications that C++17 took away. A macro removes
// those. It must not reach the standard library, so all that XORP takes from there comes first.

#include <algorithm>
#include <cassert>
#include <cstdarg>
#include <deque>
#include <functional>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

// These too, since XORP brings std::rel_ops into scope, which makes their comparisons ambiguous.
#include "libxipc/finder/server.hh"
#include "libxipc/xipc.hh"

// clang-format off
#define throw(...)
#include <libxipc/xrl_module.h>
#include <libxorp/xorp.h>
#include <libxorp/xlog.h>
#include <libxorp/clock.hh>
#include <libxorp/eventloop.hh>
#include <libxorp/transaction.hh>
#include <libxipc/finder_tcp_messenger.hh>
#include <libxipc/permits.hh>
#include <libxipc/sockutil.hh>
#include <libxipc/xrl_std_router.hh>
#undef throw
// clang-format on
