// A module named "echo" that prints each call to the methods that ECHO_METHODS names, with blanks
// between them. After echo/0.1/throw, an exception leaves its event loop. With ECHO_STUCK its stop
// hangs, and with ECHO_FOLLOWS it follows that class.

#include <boost/asio/io_context.hpp>
#include <iostream>
#include <sstream>

#include <thread>
#include "libxipc/base/environment.hh"
#include "libxipc/module.hh"

int main() {
  boost::asio::io_context io(1);
  xipc::Module module(io, "echo");
  module.on_start([] { std::cout << "started" << std::endl; }).detach();
  module.on_stop([] { std::cout << "stopping" << std::endl; }).detach();

  std::istringstream names(xipc::environment_text("ECHO_METHODS").value_or(""));
  for (std::string name; names >> name;) {
    xipc::serve(module.router(), name, [name](xipc::ArgsView args, xipc::RawResponder responder) {
      std::cout << "called " << name << '?' << xipc::to_text(args) << std::endl;
      responder.reply(xipc::ArgsView());
    }).detach();
  }
  xipc::serve(module.router(), "echo/0.1/throw", [&io](xipc::ArgsView, xipc::RawResponder reply) {
    xipc::EventLoop(io).post([] { throw std::runtime_error("as asked"); });
    reply.reply(xipc::ArgsView());
  }).detach();
  if (xipc::environment_has("ECHO_STUCK")) {
    module.on_stop([] { std::this_thread::sleep_for(std::chrono::minutes(1)); }).detach();
  }
  if (const auto peer = xipc::environment_text("ECHO_FOLLOWS")) {
    module
        .follow(*peer, {.ready = [](const std::string&) { std::cout << "ready" << std::endl; },
                        .lost = [] { std::cout << "lost" << std::endl; }})
        .detach();
  }
  return module.run();
}
