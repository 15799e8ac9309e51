// Coroutines, cancellation and futures. These work only if the program and the library share the
// variables of Asio's that say which io_context a thread is running.

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_future.hpp>
#include <iostream>
#include <libxipc/asio.hh>
#include <thread>

#include "names_xif.hh"

namespace asio = boost::asio;
namespace names = names_v0_1;
using namespace std::chrono_literals;

asio::awaitable<void> await_calls(xipc::Router& router) {
  (co_await router.wait_until_ready(asio::use_awaitable)).value();
  names::Client client(router, "directory");
  (co_await client.wait_for_room(asio::use_awaitable)).value();

  const xipc::Ipv4 addr = xipc::from_asio(asio::ip::make_address_v4("192.0.2.1"));
  const auto reply = co_await client.lookup({.addr = addr}, asio::use_awaitable);
  std::cout << "awaited " << reply->name << '\n';

  const auto late = co_await client.store({.name = "a"}, asio::use_awaitable, {.timeout = 5ms});
  std::cout << "deadline " << static_cast<int>(late.error().code) << '\n';

  asio::cancellation_signal signal;
  asio::post(router.context(), [&signal] { signal.emit(asio::cancellation_type::terminal); });
  const auto cancelled = co_await client.store(
      {.name = "b"}, asio::bind_cancellation_slot(signal.slot(), asio::use_awaitable));
  std::cout << "cancelled " << static_cast<int>(cancelled.error().code) << '\n';
}

int main() {
  asio::io_context io;
  xipc::Router router(io, "directory");
  const auto lookup = xipc::co_serve<names::LookupMethod>(
      router,
      [&io](const names::LookupArgs& args) -> asio::awaitable<xipc::Result<names::LookupReply>> {
        asio::steady_timer timer(io, 1ms);
        co_await timer.async_wait(asio::use_awaitable);
        co_return names::LookupReply{.name = args.addr.to_string()};
      });
  std::vector<xipc::Responder<void>> unanswered;
  const auto store = xipc::serve<names::StoreMethod>(
      router, [&unanswered](const names::StoreArgs&, xipc::Responder<void> responder) {
        unanswered.push_back(std::move(responder));
      });
  bool handler_is_in_context = false;
  const auto echo = xipc::serve<names::EchoMethod>(
      router, [&](const names::EchoArgs& args, xipc::Responder<names::EchoReply> responder) {
        handler_is_in_context = io.get_executor().running_in_this_thread();
        responder.reply(names::EchoReply{.net = args.net, .addr = args.addr, .big = args.big});
      });
  names::Client client(router, "directory");

  std::future<void> awaited = asio::co_spawn(io, await_calls(router), asio::use_future);
  std::thread loop([&io] { io.run(); });
  awaited.get();

  const auto echoed = client
                          .echo({.net = xipc::Ipv4Net::parse("192.0.2.9/24").value(),
                                 .addr = xipc::Ipv6::parse("2001:db8::1").value(),
                                 .big = 1ULL << 40},
                                asio::use_future)
                          .get();
  std::cout << "future " << echoed->net << ' ' << echoed->addr << ' ' << echoed->big << '\n';
  std::cout << "in the context: handler " << handler_is_in_context << ", main "
            << io.get_executor().running_in_this_thread() << '\n';
  io.stop();
  loop.join();
}
