// The part of Module that takes over the process, and needs Asio.

#include <csignal>

#include "libxipc/module/module_core.hh"
#include "libxipc/module/stop_signals.hh"

namespace xipc {

int Module::run() {
  // A callback of on_stopped() may destroy this object.
  const std::shared_ptr<Core> core = core_;
  boost::asio::io_context& io = core->loop_.context();

  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const StopSignals signals(io, weak_call(*core, &Core::handle_signal));

  const Subscription last_step = on_stopped([&io] { io.stop(); });
  while (core->stage_ != Core::Stage::stopped) {
    try {
      io.restart();
      io.run();
      // In case it was the program that stopped the io_context.
      core->stop(0);
    } catch (const std::exception& error) {
      core->fail(error.what());
    } catch (...) {
      core->fail("an exception of an unknown type");
    }
  }
  return core->exit_status_;
}

}  // namespace xipc
