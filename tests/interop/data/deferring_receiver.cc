// A test_xrl_receiver that holds each add_ call for its first 3.5 s, which is long enough for a
// stock caller to give up on a keepalive. It prints how many it has answered at the end of a run.

#include <boost/asio/io_context.hpp>
#include <boost/asio/steady_timer.hpp>
#include <iostream>
#include <vector>

#include "libxipc/xipc.hh"

int main() {
  using xipc::ArgsView;
  using xipc::RawResponder;
  boost::asio::io_context io;
  boost::asio::steady_timer timer(io);
  xipc::Router router(io, "test_xrl_receiver");
  std::vector<RawResponder> held;
  bool is_holding = true;
  int calls = 0;

  const auto release = [&](const boost::system::error_code& /*error*/) {
    is_holding = false;
    for (RawResponder& owed : std::exchange(held, {})) owed.reply(ArgsView());
  };
  const auto offer = [&router](const std::string& name, auto handler) {
    xipc::serve(router, "test_xrls/0.1/" + name, handler).detach();
  };
  offer("start_transmission", [&](ArgsView /*args*/, RawResponder responder) {
    timer.expires_after(std::chrono::milliseconds(3500));
    timer.async_wait(release);
    responder.reply(ArgsView());
  });
  for (const char* name : {"add_xrl0", "add_xrl9"}) {
    offer(name, [&](ArgsView /*args*/, RawResponder responder) {
      ++calls;
      if (is_holding) {
        held.push_back(std::move(responder));
      } else {
        responder.reply(ArgsView());
      }
    });
  }
  offer("end_transmission", [&](ArgsView /*args*/, RawResponder responder) {
    std::cout << "Received " << calls << " XRLs\n" << std::flush;
    responder.reply(ArgsView());
  });
  router.wait_until_ready([](const xipc::Result<void>& ready) {
    ready.value();
    std::cout << "ready\n" << std::flush;
  });
  io.run();
}
