// A target and its caller. They share a process here, but they meet through the finder all the
// same.

#include <boost/asio/io_context.hpp>
#include <iostream>
#include <libxipc/asio.hh>

#include "hello_xif.hh"

namespace asio = boost::asio;
namespace hello = hello_v0_1;

struct Greeter : hello::Target {
  using Target::Target;

  xipc::Result<hello::GreetReply> greet(const hello::GreetArgs& args) override {
    if (args.name.empty()) return xipc::command_failed("the name is empty");
    return hello::GreetReply{.greeting = "Hello, " + std::string(args.name) + "!"};
  }
};

asio::awaitable<void> say_hello(xipc::Router& router) {
  (co_await router.wait_until_ready(asio::use_awaitable)).value();

  hello::Client greeter(router, "greeter");
  const auto reply = co_await greeter.greet({.name = "world"}, asio::use_awaitable);
  std::cout << reply->greeting << '\n';  // A failed call throws here, with its reason.

  (co_await router.shutdown(asio::use_awaitable)).value();
}

int main() try {
  asio::io_context io;
  xipc::Router router(io, "greeter");  // Reads XORP_PF and the finder's address.
  const Greeter greeter(router);
  asio::co_spawn(io, say_hello(router), [](const std::exception_ptr& error) {
    if (error) std::rethrow_exception(error);
  });
  io.run();
} catch (const std::exception& error) {
  std::cerr << "hello: " << error.what() << '\n';
  return 1;
}
