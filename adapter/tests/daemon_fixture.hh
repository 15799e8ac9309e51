#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "adapter/bridge/daemon_router.hh"
#include "libxipc/tests/support/poll_host.hh"
#include "libxipc/tests/support/sample_target.hh"

namespace xipc::adapter {

using namespace std::chrono_literals;
using namespace test;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;

inline constexpr XrlName record{"finder", "sample", "sample/0.1/record"};

/// A daemon in a loop like XORP's. Its peers and the finder are in the host's far loop.
class Daemon : public testing::Test {
 protected:
  Daemon() { host.await_ready(server); }

  void start(std::string_view class_name = "daemon") {
    const auto note = [this](const char* event) {
      return [this, event] {
        events.emplace_back(event);
        if (on_event) on_event();
      };
    };
    daemon.emplace(loop, class_name, options,
                   DaemonRouter::Events{note("connected"), note("ready"), note("disconnected")});
  }

  void start_and_finalize(std::string_view class_name = "daemon") {
    start(class_name);
    daemon->finalize();
    run_until([this] { return daemon->is_ready(); });
  }

  /// `done` is asked after each of the daemon's rounds, as a daemon's own code would run.
  void run_until(const std::function<bool()>& done) {
    for (const auto end = PollHost::Clock::now() + 30s; !done(); ++rounds) {
      if (PollHost::Clock::now() >= end) throw std::runtime_error("it never came about");
      if (!peers_are_stopped) host.far.step();
      loop.take_turn({.is_readable = true});
    }
  }

  bool send(std::uint32_t number, const XrlName& name = record) {
    const bool is_taken =
        daemon->send(name, pack(sample::RecordArgs{number, {}}), [this](const Outcome& end) {
          codes.push_back(end.error != nullptr ? end.error->code : ErrorCode::okay);
        });
    taken += is_taken ? 1 : 0;
    return is_taken;
  }

  void drain() {
    run_until([this] { return codes.size() == taken; });
  }

  Result<Args> ask(std::string_view target, std::string_view method) {
    std::optional<Result<Args>> result;
    Client(server, target).call(method, Args(), [&](const Result<Args>& end) { result = end; });
    run_until([&result] { return result.has_value(); });
    return result.value();
  }

  ErrorCode call_the_daemon() {
    const auto result = ask("daemon", "common/0.1/get_status");
    return result ? ErrorCode::okay : result.error().code;
  }

  PollHost host;
  LoopShare loop;
  Router server{host.far.context(), "sample", host.options()};
  SampleTarget target{server};
  RouterOptions options = host.options();
  std::optional<DaemonRouter> daemon;
  std::vector<std::string> events;
  std::function<void()> on_event;
  std::vector<ErrorCode> codes;
  std::size_t taken = 0;
  std::size_t rounds = 0;
  bool peers_are_stopped = false;
};

}  // namespace xipc::adapter
