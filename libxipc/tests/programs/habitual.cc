// habitual HABIT: a target of class "habitual" that does one of the things that daemons do, between
// making its router and running it. It serves puppet/0.1/get_pid until it is told to shut down.

#include <sys/syscall.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstdlib>
#include <iostream>

#include "libxipc/xipc.hh"

namespace {

namespace asio = boost::asio;

/// A process that has left its parent must not outlive a test that fails.
constexpr unsigned longest_life_seconds = 60;

/// Whether this is the child.
bool fork_with(asio::io_context& io, pid_t (*make_child)()) {
  io.notify_fork(asio::io_context::fork_prepare);
  const bool is_child = make_child() == 0;
  io.notify_fork(is_child ? asio::io_context::fork_child : asio::io_context::fork_parent);
  return is_child;
}

/// It takes no care at all, and ends with its standard input.
void start_helper() {
  if (::fork() != 0) return;
  char ignored = 0;
  std::ignore = ::read(STDIN_FILENO, &ignored, 1);
  ::_exit(EXIT_SUCCESS);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view habit = argc == 2 ? argv[1] : "";
  asio::io_context io(1);
  const asio::steady_timer opens_asios_descriptors(io);
  xipc::Router router(io, "habitual");
  xipc::serve(router, "puppet/0.1/get_pid", [](xipc::ArgsView, xipc::RawResponder responder) {
    responder.reply(xipc::Args().add("pid", std::int32_t{::getpid()}));
  }).detach();

  std::vector<xipc::RawResponder> held;
  xipc::serve(router, "puppet/0.1/fork_and_hold",
              [&held](xipc::ArgsView, xipc::RawResponder responder) {
                start_helper();
                held.push_back(std::move(responder));
              })
      .detach();

  if (habit == "daemon") fork_with(io, [] { return ::daemon(0, 0); });
  if (habit == "parent-returns" && !fork_with(io, ::fork)) return EXIT_SUCCESS;
  if (habit == "parent-exits" && !fork_with(io, ::fork)) std::exit(EXIT_SUCCESS);
  if (habit == "close") ::syscall(SYS_close_range, STDIN_FILENO, STDERR_FILENO, 0);

  ::alarm(longest_life_seconds);
  io.run();
} catch (const std::exception& error) {
  std::cerr << "habitual: " << error.what() << '\n';
  return EXIT_FAILURE;
}
