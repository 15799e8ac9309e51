#pragma once

#include <poll.h>

#include <array>
#include <filesystem>

#include "libxipc/tests/support/world.hh"

namespace xipc::test {

/// A plain poll() loop that hosts two guest loops, as two processes would: `near` for the code
/// under test, and `far` for its peers and the finder. It steps each only when that asks for it.
class PollHost {
 public:
  using Clock = std::chrono::steady_clock;

  PollHost() {
    if (::mkdtemp(runtime_dir_.data()) == nullptr) throw std::runtime_error("cannot make a folder");
    create_key_file(runtime_dir_ + "/key").value();
    start_finder();
  }
  PollHost(const PollHost&) = delete;
  PollHost& operator=(const PollHost&) = delete;
  ~PollHost() { std::filesystem::remove_all(runtime_dir_); }

  RouterOptions options(std::string families = "unix") const {
    return {.families = std::move(families),
            .runtime_dir = runtime_dir_,
            .listen_address = "127.0.0.1",
            .finder = finder_address_,
            .log_sink = [](LogLevel, std::string_view) {},
            .key_file = runtime_dir_ + "/key"};
  }

  void stop_finder() { finder_.reset(); }
  void start_finder() {
    finder_.emplace(far.context(), finder::ServerOptions{.addresses = {finder_address_}});
    finder_address_ = finder_->addresses().front();
  }

  /// False if `done` takes too long.
  [[nodiscard]] bool run_until(const std::function<bool()>& done,
                               Duration patience = std::chrono::seconds(30)) {
    for (const auto end = Clock::now() + patience; !done(); run_once(end)) {
      if (Clock::now() >= end) return false;
    }
    return true;
  }

  void await_ready(Router& router) {
    std::optional<Result<void>> ready;
    router.wait_until_ready([&ready](const Result<void>& result) { ready = result; });
    if (!run_until([&ready] { return ready.has_value(); })) throw std::runtime_error("not ready");
    ready->value();
  }

  GuestLoop near;
  GuestLoop far;
  std::size_t near_steps = 0;

 private:
  void run_once(Clock::time_point end) {
    const auto until =
        std::min({end, near.next_deadline().value_or(end), far.next_deadline().value_or(end)});
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(until - Clock::now());
    std::array<pollfd, 2> polled{{{near.descriptor(), POLLIN, 0}, {far.descriptor(), POLLIN, 0}}};
    ::poll(polled.data(), polled.size(), static_cast<int>(std::max<std::int64_t>(wait.count(), 0)));
    const auto is_due = [](const GuestLoop& loop, const pollfd& state) {
      return state.revents != 0 ||
             loop.next_deadline().value_or(Clock::time_point::max()) <= Clock::now();
    };
    if (is_due(near, polled[0])) {
      ++near_steps;
      near.step();
    }
    if (is_due(far, polled[1])) far.step();
  }

  std::string runtime_dir_ = "/tmp/xipc-XXXXXX";
  FinderAddress finder_address_{.port = 0};
  std::optional<finder::Server> finder_;
};

}  // namespace xipc::test
