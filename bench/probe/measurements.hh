// What bench_xipc can do. Each measurement calls the process that runs serve(), prints one line
// `result name=value ...`, and throws if a call fails.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace xipc {
class Router;
}  // namespace xipc

namespace bench {

/// How a stream of calls is made. It ends after `calls` or `seconds`, whichever is not zero.
struct Stream {
  std::uint64_t calls = 0;
  double seconds = 0;
  std::size_t window = 40;
  std::size_t bytes = 0;
  bool coroutines = false;
  /// Each call has a deadline of this many seconds, unless that is zero.
  double timeout = 0;
  /// Calls add_route4 of serve_routes(), in place of put.
  bool routes = false;
};

void measure_rate(const Stream& stream);
void measure_latency(Stream stream);
void measure_paced_calls(std::size_t count, double per_second);

// These call serve_routes(), or stand_in() with the same script.
void measure_methods_in_turn(std::size_t methods, double seconds);
void measure_router_mix(double seconds);
void measure_replay(const std::string& script, double seconds);

void measure_connecting(std::size_t count);
void measure_lifecycle(std::size_t count);
/// Counts failed calls, and does not throw for them.
void measure_burst(std::size_t count, double per_second);

/// Calls serve_slowly() now and then, while its handler takes `handler_us`.
void measure_bystander(std::uint32_t handler_us, double seconds);
/// Prints `ready` once each caller's pipe to serve_slowly() is full, and keeps them so.
void flood(std::size_t callers, double seconds);

// These run until SIGTERM. All but visit() print `ready` once they are.
void serve();
void serve_routes();
void co_serve_routes();
void stand_in(const std::string& script);
void serve_slowly();
void hold_connections(std::size_t count);
void register_targets(std::size_t count);
/// The process whose start measure_lifecycle() times.
void visit();

/// The methods of serve_routes(), for the life of the router.
void offer_routes(xipc::Router& router);

}  // namespace bench
