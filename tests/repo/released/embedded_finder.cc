// A router manager with a finder inside it.

#include <boost/asio/io_context.hpp>
#include <iostream>
#include <libxipc/finder/server.hh>
#include <libxipc/xipc.hh>

int main() {
  boost::asio::io_context io;
  auto options = xipc::finder::ServerOptions::from_environment();
  options.addresses = {{.host = "127.0.0.1", .port = 0}};
  xipc::finder::Server finder(io, options);
  finder.permits().add_net("192.0.2.0/24").value();
  std::cout << "admits " << finder.permits().admits("192.0.2.7") << '\n';

  options.addresses = finder.addresses();
  try {
    const xipc::finder::Server second(io, options);
  } catch (const xipc::SetupError&) {
    std::cout << "the port is taken\n";
  }

  auto router_options = xipc::RouterOptions::from_environment();
  router_options.finder = finder.addresses().front();
  xipc::Router manager(io, "rtrmgr", router_options);
  manager.set_status(xipc::ProcessStatus::not_ready, "configuring");
  xipc::Client self(manager, "rtrmgr");
  manager.wait_for_target("rtrmgr", [&](const xipc::Result<void>& alive) {
    alive.value();
    self.call("common/0.1/get_status", xipc::Args(), [&](const xipc::Result<xipc::Args>& status) {
      std::cout << status->get<std::string_view>("reason").value() << '\n';
      io.stop();
    });
  });
  io.run();
}
