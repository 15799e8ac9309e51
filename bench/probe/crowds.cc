// The target, crowds of idle routers around it, and measurements of routers that come and go.
#include <fmt/ranges.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <deque>
#include <map>
#include <set>

#include "bench/probe/measurements.hh"
#include "bench/probe/support.hh"
#include "interfaces/finder_xif.hh"

namespace bench {
namespace {

constexpr std::string_view visitor_class = "visitor";

class Sink : public bench_v0_1::Target {
 public:
  using Target::Target;

 private:
  xipc::Result<void> put(const bench_v0_1::PutArgs& /*args*/) override { return {}; }

  xipc::Result<bench_v0_1::GetCpuTimeReply> get_cpu_time() override {
    return bench_v0_1::GetCpuTimeReply{static_cast<std::uint64_t>(process_cpu_time().count())};
  }
};

struct Server {
  Server(asio::io_context& io, std::string_view name) : router(io, name) {}
  Task ready() { (co_await router.wait_until_ready(use_awaitable)).value(); }

  xipc::Router router;
  Sink sink{router};
};

/// This program again, running visit(). It is ended with this object.
class VisitorProcess {
 public:
  VisitorProcess() {
    std::string program = "/proc/self/exe";
    std::string command = "visit";
    const std::array<char*, 3> words{program.data(), command.data(), nullptr};
    const int error = ::posix_spawn(&pid_, words[0], nullptr, nullptr, words.data(), environ);
    if (error != 0) throw std::system_error(error, std::generic_category(), "posix_spawn");
  }
  VisitorProcess(const VisitorProcess&) = delete;
  VisitorProcess& operator=(const VisitorProcess&) = delete;
  ~VisitorProcess() {
    ::kill(pid_, SIGTERM);
    ::waitpid(pid_, nullptr, 0);
  }

 private:
  pid_t pid_ = 0;
};

/// The families that carried calls: one, unless some caller fell back.
class FamiliesSeen {
 public:
  void note(const Caller& caller) { names_.insert(caller.client.family()); }
  [[nodiscard]] std::string text() const { return fmt::to_string(fmt::join(names_, ",")); }

 private:
  std::set<std::string> names_;
};

Task serving(asio::io_context& io) {
  Server server(io, target_class);
  co_await server.ready();
  co_await announce_and_idle(io);
}

using AddRoute = routes_v0_1::AddRoute4Method;

void offer_routes_by_coroutine(xipc::Router& router) {
  xipc::co_serve<AddRoute>(
      router,
      [](const AddRoute::Args& /*args*/) -> asio::awaitable<xipc::Result<void>> {
        co_return xipc::Result<void>();
      })
      .detach();
}

Task serving_routes(asio::io_context& io, void (*offer)(xipc::Router&)) {
  Server server(io, target_class);
  offer(server.router);
  co_await server.ready();
  co_await announce_and_idle(io);
}

Task visiting(asio::io_context& io) {
  asio::signal_set signals(io, SIGTERM, SIGINT);
  const Server server(io, visitor_class);
  co_await signals.async_wait(use_awaitable);
}

Task holding(asio::io_context& io, std::size_t count) {
  std::deque<Caller> callers;
  FamiliesSeen families;
  while (callers.size() < count) {
    co_await callers.emplace_back(io).call();
    families.note(callers.back());
  }
  co_await announce_and_idle(io, families.text());
}

Task populating(asio::io_context& io, std::size_t count) {
  std::deque<Server> servers;
  while (servers.size() < count) {
    const std::string name = fmt::format("idle_{}_{}", ::getpid(), servers.size());
    co_await servers.emplace_back(io, name).ready();
  }
  co_await announce_and_idle(io);
}

Task connecting(asio::io_context& io, std::size_t count) {
  constexpr std::size_t calls_for_each_connection = 20;
  FamiliesSeen families;
  Timings first_calls;
  for (std::size_t connection = 0; connection < count; ++connection) {
    Caller caller(io);
    (co_await caller.router.wait_until_ready(use_awaitable)).value();
    const auto start = Clock::now();
    co_await caller.call();
    first_calls.add(Clock::now() - start);
    families.note(caller);
  }
  Caller caller(io);
  Timings calls;
  for (std::size_t call = 0; call < count * calls_for_each_connection; ++call) {
    const auto start = Clock::now();
    co_await caller.call();
    calls.add(Clock::now() - start);
  }
  families.note(caller);
  fmt::print("result family={} connect_us={} call_us={}\n", families.text(), first_calls.median(),
             calls.median());
}

Task lifecycle(asio::io_context& io, std::size_t count) {
  xipc::Router watcher(io, "watcher");
  Signal birth(io);
  Signal death(io);
  const auto watch = watcher.watch_class(visitor_class, [&](const xipc::TargetEvent& event) {
    (event.is_birth ? birth : death).raise();
  });
  xipc::xif::finder_v0_2::Client finder(watcher, "finder");
  (co_await watcher.wait_until_ready(use_awaitable)).value();

  Timings registrations;
  Timings resolutions;
  Timings deaths;
  const auto xrl = fmt::format("finder://{}/{}", visitor_class, bench_v0_1::PutMethod::name);
  const xipc::xif::finder_v0_2::ResolveXrlArgs question{.xrl = xrl};
  for (std::size_t life = 0; life < count; ++life) {
    auto start = Clock::now();
    auto visitor = std::make_unique<Server>(io, visitor_class);
    registrations.add(co_await birth.wait() - start);
    co_await visitor->ready();

    start = Clock::now();
    (co_await finder.resolve_xrl(question, use_awaitable)).value();
    resolutions.add(Clock::now() - start);

    start = Clock::now();
    visitor.reset();
    deaths.add(co_await death.wait() - start);
  }

  Timings starts;
  for (std::size_t life = 0; life < count / 4 + 1; ++life) {
    const auto start = Clock::now();
    auto process = std::make_unique<VisitorProcess>();
    starts.add(co_await birth.wait() - start);
    process.reset();
    co_await death.wait();
  }
  fmt::print("result start_us={} register_us={} resolve_us={} death_us={}\n", starts.median(),
             registrations.median(), resolutions.median(), deaths.median());
}

/// Each connection is a new router's whole life: reach the finder, resolve, connect, call, close.
class Burst {
 public:
  Burst(asio::io_context& io, std::size_t count) : io_(io), count_(count), done_(io) {}

  Task run(double per_second) {
    const auto start = Clock::now();
    asio::steady_timer timer(io_, start);
    for (std::size_t connection = 0; connection < count_; ++connection) {
      co_await timer.async_wait(use_awaitable);
      spawn(io_, connect_once(timer.expiry()));
      timer.expires_at(timer.expiry() + from_seconds(1 / per_second));
    }
    const std::chrono::duration<double> elapsed = co_await done_.wait() - start;
    report(static_cast<double>(count_) / elapsed.count());
  }

 private:
  /// Timed from when it was due, so that falling behind shows.
  Task connect_once(Clock::time_point due) {
    constexpr xipc::CallOptions patience{.timeout = std::chrono::seconds(10)};
    try {
      Caller caller(io_);
      const auto result = co_await caller.client.put(no_payload, use_awaitable, patience);
      if (result) {
        times_.add(Clock::now() - due);
        families_.note(caller);
      } else {
        ++errors_[fmt::format("code_{}", static_cast<unsigned>(result.error().code))];
      }
    } catch (const xipc::SetupError&) {
      ++errors_["router_setup"];
    }
    if (++finished_ == count_) done_.raise();
  }

  void report(double rate) {
    std::size_t total = 0;
    std::string kinds;
    for (const auto& [kind, number] : errors_) {
      total += number;
      kinds += fmt::format(" errors_{}={}", kind, number);
    }
    const std::string family = total < count_ ? "family=" + families_.text() : "";
    fmt::print("result {} rate={} {} errors={}{}\n", family, rate, times_.percentile_fields(),
               total, kinds);
  }

  asio::io_context& io_;
  std::size_t count_;
  std::size_t finished_ = 0;
  Signal done_;
  Timings times_;
  FamiliesSeen families_;
  std::map<std::string, std::size_t> errors_;
};

Task bursting(asio::io_context& io, std::size_t count, double per_second) {
  Burst burst(io, count);
  co_await burst.run(per_second);
}

}  // namespace

void serve() { run(serving); }
void serve_routes() { run(serving_routes, &offer_routes); }
void co_serve_routes() { run(serving_routes, &offer_routes_by_coroutine); }
void visit() { run(visiting); }
void hold_connections(std::size_t count) { run(holding, count); }
void register_targets(std::size_t count) { run(populating, count); }
void measure_connecting(std::size_t count) { run(connecting, count); }
void measure_lifecycle(std::size_t count) { run(lifecycle, count); }
void measure_burst(std::size_t count, double per_second) { run(bursting, count, per_second); }

}  // namespace bench
