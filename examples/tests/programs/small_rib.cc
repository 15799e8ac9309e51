// A RIB for route_feed's tests, which prints what happens to it. 192.0.2.0/24 and 2001:db8::/64 are
// its connected subnets, until test/0.1/set_link changes that.
//
// With the argument "starting", it is not ready until common/0.1/startup is called. With
// "stalling", it stops itself with SIGSTOP at its thousandth change. With "deaf", the deaths that
// it hears take effect only when common/0.1/startup is called.

#include <boost/asio/io_context.hpp>
#include <csignal>
#include <iostream>

#include "libxipc/testbed.hh"

int main(int argc, char** argv) try {
  const std::string_view manner = argc > 1 ? argv[1] : "";
  boost::asio::io_context io(1);
  xipc::Router router(io, "rib");
  xipc::StandInRib rib(router);
  rib.set_link("192.0.2.0/24", true);
  rib.set_link("2001:db8::/64", true);
  rib.hold_deaths(manner == "deaf");
  rib.on_change([manner, changes = 0](const std::string& line) mutable {
    (line.starts_with("replace") ? std::cerr : std::cout) << line << std::endl;
    if (manner == "stalling" && ++changes == 1000) std::ignore = std::raise(SIGSTOP);
  });

  const auto links = xipc::serve(router, "test/0.1/set_link", [&rib](auto args, auto responder) {
    rib.set_link(*args.template get<std::string_view>("subnet"), *args.template get<bool>("up"));
    responder.reply(xipc::ArgsView());
  });
  const auto deaths = router.watch_class("*", [](const xipc::TargetEvent& event) {
    if (!event.is_birth) std::cerr << "heard of the death of " << event.class_name << '\n';
  });
  if (manner == "starting") router.set_status(xipc::ProcessStatus::starting);
  const auto startups = router.on_startup([&] {
    router.set_status(xipc::ProcessStatus::ready);
    rib.hold_deaths(false);
  });
  io.run();
} catch (const std::exception& error) {
  std::cerr << "small_rib: " << error.what() << '\n';
  return 1;
}
