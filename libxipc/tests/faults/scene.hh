#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>

#include "libxipc/tests/faults/raw_peer.hh"
#include "libxipc/tests/support/sample_target.hh"

namespace xipc::test {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

/// A target on one family, and an honest caller that must be served whatever other peers do.
struct Scene {
  explicit Scene(std::string target_family, const Limits& target_limits = {},
                 const Limits& finder_limits = {})
      : family(std::move(target_family)), world(finder_limits) {
    start_target(target_limits);
  }

  RouterOptions options(const Limits& limits = {}) {
    RouterOptions result = world.options(family);
    result.limits = limits;
    return result;
  }

  void start_target(const Limits& limits = {}) { server.emplace(world, options(limits)); }
  SampleTarget& target() { return server->target; }

  Xrl resolve(const std::string& method) { return resolve_sample(world, method, family); }
  void run_until(const std::function<bool()>& done) { test::run_until(world, done); }

  Result<void> ping(sample::Client& through) {
    return world.await([&](auto done) { through.ping(done); });
  }
  Result<void> ping() { return ping(client); }

  std::string family;
  World world;
  std::optional<SampleProcess> server;
  Router router{world.io(), "caller", world.options()};
  sample::Client client{router, "sample"};
};

inline Args record_args(std::uint32_t number, std::size_t padding = 0) {
  return Args().add("number", number).add("padding", std::vector<std::uint8_t>(padding));
}

inline Args hold_args(std::uint32_t number) { return Args().add("number", number); }

}  // namespace xipc::test
