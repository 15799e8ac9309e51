#pragma once

// Asio is compiled into both the library and the program, and they share one io_context. If they
// disagreed about its insides, the program would link and then corrupt its memory.

#include <boost/asio/detail/config.hpp>
#include <boost/version.hpp>

#include "libxipc/version.hh"

static_assert(
    BOOST_VERSION / 100 == XIPC_BOOST_VERSION / 100,
    "libxipc was built with another Boost: use that one, or build libxipc with boost=DIR");

#ifdef BOOST_ASIO_HAS_IO_URING_AS_DEFAULT
static_assert(false, "libxipc runs Asio on epoll: do not define BOOST_ASIO_DISABLE_EPOLL");
#endif
