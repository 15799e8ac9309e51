#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include "libxipc/base/unique_function.hh"

namespace xipc {

/// Catches SIGTERM and SIGINT while it lives, and leaves them ignored. The first runs `on_first`
/// from the io_context. A later one ends the process with status 1, even if a handler is stuck.
class StopSignals {
 public:
  StopSignals(boost::asio::io_context& context, UniqueFunction<void()> on_first);
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

 private:
  boost::asio::signal_set signals_;
};

}  // namespace xipc
