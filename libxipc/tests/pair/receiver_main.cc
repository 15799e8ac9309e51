// test_xrl_receiver: the serving half of the benchmark pair.

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <iostream>

#include "libxipc/io/descriptor_limit.hh"
#include "libxipc/tests/pair/command_line.hh"
#include "libxipc/tests/pair/receiver.hh"

int main(int argc, char** argv) try {
  CLI::App app(
      "Answers test_xrl_sender, and prints the rate of each run. It runs until SIGTERM or SIGINT.",
      "test_xrl_receiver");
  xipc::RouterOptions options;
  if (const auto status = xipc::pair::parse_with_common_flags(app, argc, argv, options)) {
    return *status;
  }
  xipc::raise_descriptor_limit();

  boost::asio::io_context io(1);
  boost::asio::signal_set signals(io, SIGINT, SIGTERM);
  xipc::Router router(io, xipc::pair::receiver_class, options);
  const xipc::pair::Receiver receiver(router);

  const auto leave = [&] {
    router.shutdown([&io](const xipc::Result<void>& /*drained*/) { io.stop(); },
                    std::chrono::seconds(1));
  };
  signals.async_wait([&leave](const boost::system::error_code&, int) { leave(); });
  const auto asked_to_leave = router.on_shutdown(leave);

  int status = 0;
  router.wait_until_ready([&](const xipc::Result<void>& ready) {
    // The router has logged why.
    if (ready || ready.error().code == xipc::ErrorCode::aborted) return;
    status = 1;
    io.stop();
  });
  io.run();
  return status;
} catch (const std::exception& error) {
  std::cerr << "test_xrl_receiver: " << error.what() << '\n';
  return 1;
}
