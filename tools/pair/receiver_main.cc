// test_xrl_receiver: the serving half of the benchmark pair.

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>

#include "libxipc/io/descriptor_limit.hh"
#include "libxipc/io/signals.hh"
#include "tools/common/lossy_output.hh"
#include "tools/pair/command_line.hh"
#include "tools/pair/receiver.hh"

namespace {

constexpr const char* program = "test_xrl_receiver";

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app(
      "Answers test_xrl_sender, and prints the rate of each run. It runs until SIGTERM or SIGINT.",
      program);
  xipc::RouterOptions options;
  if (const auto status = xipc::pair::parse_with_common_flags(app, argc, argv, options)) {
    return *status;
  }
  xipc::raise_descriptor_limit();
  // Senders are answered whether or not anybody reads the rates.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  xipc::tools::LossyOutput output(program, STDOUT_FILENO);

  boost::asio::io_context io(1);
  boost::asio::signal_set signals(io);
  xipc::add_unless_ignored(signals, {SIGINT, SIGTERM});
  xipc::Router router(io, xipc::pair::receiver_class, options);
  const xipc::pair::Receiver receiver(router, [&output](auto line) { output.write(line); });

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
  xipc::tools::LossyOutput(program, STDERR_FILENO)
      .write(fmt::format("{}: {}\n", program, error.what()));
  return 1;
}
