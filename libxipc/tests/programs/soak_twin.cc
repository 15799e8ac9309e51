// soak_twin elder|younger: one of two instances of the class `twin`. Neither comes to any harm, so
// every call belongs to the elder, however often the finder restarts.

#include <boost/asio/signal_set.hpp>
#include <iostream>

#include "libxipc/tests/programs/soak.hh"

int main(int argc, char** argv) try {
  using namespace xipc;
  if (argc != 2) throw std::invalid_argument("usage: soak_twin elder|younger");
  const bool is_elder = std::string_view(argv[1]) == "elder";
  boost::asio::io_context io(1);
  boost::asio::signal_set signals(io, SIGTERM);
  Router router(io, "twin");
  for (std::size_t number = 0; number < soak::twin_methods; ++number) {
    serve(router, soak::twin_method(number), [is_elder](ArgsView, RawResponder responder) {
      if (!is_elder) soak::report("violation misrouted: a call went to the younger twin");
      responder.reply(ArgsView());
    }).detach();
  }
  router.wait_until_ready(
      [&router](const Result<void>&) { soak::report("instance " + router.instance_name()); });
  signals.async_wait([&io](const boost::system::error_code&, int) { io.stop(); });
  io.run();
} catch (const std::exception& error) {
  std::cerr << "soak_twin: " << error.what() << '\n';
  return 1;
}
