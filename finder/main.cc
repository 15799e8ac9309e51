// xorp_finder: the name service, as a program.

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <iostream>

#include "finder/main_heap.hh"
#include "finder/main_options.hh"
#include "libxipc/base/standard_error.hh"
#include "libxipc/io/descriptor_limit.hh"
#include "libxipc/io/signals.hh"
#include "libxipc/module/systemd.hh"

int main(int argc, char** argv) try {
  const xipc::finder::CommandLine command = xipc::finder::read_command_line(argc, argv);
  if (command.exit_status) return *command.exit_status;

  // A router must not lose its finder because whatever read the log has gone.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  xipc::raise_descriptor_limit();

  boost::asio::io_context io(1);
  boost::asio::signal_set signals(io);
  xipc::add_unless_ignored(signals, {SIGINT, SIGTERM});
  signals.async_wait([&io](const boost::system::error_code&, int) { io.stop(); });

  const xipc::finder::Server finder(io, command.server);
  if (command.verbose) {
    for (const auto& address : finder.addresses()) {
      xipc::log_to_standard_error("xorp_finder", "listening on " + address.to_string());
    }
  }
  boost::asio::steady_timer trim_timer(io);
  xipc::finder::keep_heap_trimmed(trim_timer);
  xipc::SystemdNotifier systemd(io, xipc::SystemdOptions::from_environment());
  systemd.ready();
  io.run();
  systemd.stopping();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "xorp_finder: " << error.what() << '\n';
  return 1;
}
