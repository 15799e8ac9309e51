// tool_target [CLASS]: a target for the tests of the tools. It prints "ready", and then
// each call to ping and set, and runs until SIGTERM.

#include <csignal>
#include <iostream>
#include <vector>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include "libxipc/router/router.hh"
#include "libxipc/wire/text.hh"

namespace {

using xipc::ArgsView;
using xipc::RawResponder;

/// Would clear a terminal, forge a log line and break a JSON document.
constexpr std::string_view awkward_text = "\x1b[2J\nforged \"\\ \xff\xc2\x9b\x7f caf\xc3\xa9";

void echo(const ArgsView& args, RawResponder responder) {
  std::cout << xipc::to_text(args) << '\n' << std::flush;
  responder.reply(args);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  boost::asio::io_context io(1);
  boost::asio::signal_set signals(io, SIGTERM);
  signals.async_wait([&io](const boost::system::error_code&, int) { io.stop(); });

  xipc::Router router(io, words.size() > 1 ? words[1] : "echo");
  std::vector<xipc::Subscription> methods;
  std::vector<std::pair<xipc::Args, RawResponder>> held;
  const auto offer = [&](std::string_view name, auto handler, std::string_view signature = {}) {
    methods.push_back(xipc::serve(router, name, std::move(handler), signature));
  };

  offer("demo/0.1/ping", echo);
  offer("demo/0.1/set", echo, "?name:txt&metric:u32&up:bool&tags:list<u32>->name:txt");
  offer("other/0.1/set", echo);
  offer("demo/0.1/quiet", [](const ArgsView&, RawResponder call) { call.reply(ArgsView()); });
  offer("demo/0.1/check", [](const ArgsView& args, RawResponder call) {
    if (args.find("fail")) call.fail(xipc::command_failed(std::string(awkward_text)));
    call.reply(args);
  });
  offer("demo/0.1/awkward", [&](const ArgsView&, RawResponder call) {
    router.set_status(xipc::ProcessStatus::not_ready, std::string(awkward_text));
    call.reply(xipc::Args().add("text", awkward_text));
  });
  // Answers the calls that it holds, last first, once it has as many as `batch` says.
  offer("demo/0.1/hold", [&](const ArgsView& args, RawResponder call) {
    std::cout << "holding\n" << std::flush;
    held.emplace_back(args, std::move(call));
    if (held.size() < args.get<std::uint32_t>("batch").value()) return;
    for (; !held.empty(); held.pop_back()) held.back().second.reply(held.back().first);
  });

  router.wait_until_ready([](const xipc::Result<void>& ready) {
    ready.value();
    std::cout << "ready\n" << std::flush;
  });
  io.run();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "tool_target: " << error.what() << '\n';
  return 1;
}
