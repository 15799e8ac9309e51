#pragma once

#include <memory>

#include "libxipc/io/reactor.hh"

namespace boost::asio {
class io_context;
}  // namespace boost::asio

namespace xipc {

/// For an io_context that the program runs itself.
std::unique_ptr<Reactor> make_asio_reactor(boost::asio::io_context& context);

}  // namespace xipc
