// route_feed: a routing process whose routes come from a file.

#include <boost/asio/io_context.hpp>
#include <csignal>
#include <iostream>

#include "feeder.hh"
#include "route_file.hh"
#include "text_file.hh"

namespace route_feed {
namespace {

int feed(const Options& options, RouteFile file, Report& report) {
  auto module_options = xipc::ModuleOptions::from_environment();
  if (!options.finder.empty()) module_options.router.finder.assign(options.finder);
  module_options.stop_timeout = std::chrono::seconds(5);

  boost::asio::io_context io(1);
  xipc::Module module(io, options.protocol, module_options);
  Feeder feeder(module, options, std::move(file), report);
  return module.run();
}

int run(const Options& options, Report& report) try {
  RouteFile file = parse_routes(read_text(options.file));
  for (const auto& [line, reason] : file.bad_lines) report.bad_line(line, reason);
  report.count_hidden_lines();
  for (const std::string& note : file.notes) report.note(note);
  if (file.ipv4.empty() && file.ipv6.empty()) {
    throw std::runtime_error(options.file + " holds no routes; write: prefix nexthop [metric]");
  }
  if (!options.check_only) return feed(options, std::move(file), report);

  print_routes(file, std::cout);
  if (!std::cout.flush()) throw std::runtime_error("cannot write the routes to standard output");
  return file.bad_lines.empty() ? 0 : 1;
} catch (const std::exception& error) {
  report.failure(error.what());
  return 1;
}

}  // namespace
}  // namespace route_feed

int main(int argc, char** argv) try {
  route_feed::Options options;
  if (const auto status = route_feed::parse_options(argc, argv, options)) return *status;
  // The routes should outlast whoever reads our output.
  if (!options.check_only) std::ignore = std::signal(SIGPIPE, SIG_IGN);
  route_feed::Report report(options);
  return route_feed::run(options, report);
} catch (const std::exception& error) {
  std::cerr << "route_feed: " << error.what() << '\n';
  return 1;
}
