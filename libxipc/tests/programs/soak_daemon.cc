// soak_daemon SEED CLASS NEIGHBOUR...: one daemon of a graph with cycles. It feeds its neighbours
// as fast as they have room, and keeps long polls open to them. Its handlers pass each call on, to
// one or two neighbours, and some wait for room first. It also calls the class `twin`. SIGUSR1 and
// SIGTERM are as for soak_caller.

#include <deque>
#include <iostream>
#include <list>
#include <map>
#include <span>

#include "libxipc/tests/programs/soak_dice.hh"
#include "libxipc/tests/programs/soak_ledger.hh"

namespace xipc::soak {
namespace {

/// The calls to one class. It checks that each ends once, in time, and with a cause.
class Neighbour {
 public:
  Neighbour(Router& router, std::string_view name) : client(router, name) {}

  void call(std::string_view method, const Args& args, Duration timeout,
            UniqueFunction<void(bool)> done = {}) {
    beats_left_[++sent_] = time_until_hung / beat_period;
    client.call(method, args,
                [this, timeout, number = sent_, start = Clock::now(),
                 done = std::move(done)](const Result<ArgsView>& reply) mutable {
                  if (beats_left_.erase(number) == 0)
                    report_violation("repeated", 0, number, "ended twice");
                  ++outcomes_[static_cast<unsigned>(reply ? ErrorCode::okay : reply.error().code)];
                  if (reply) working_at_ = start;
                  if (!reply) check(reply.error(), number, timeout);
                  if (done) done(reply.ok());
                },
                {.timeout = timeout});
  }

  void beat() {
    for (auto& [number, beats] : beats_left_) {
      if (--beats == 0) report_violation("hung", 0, number, "to " + client.target_name());
    }
  }

  [[nodiscard]] bool is_drained() const { return beats_left_.empty(); }

  [[nodiscard]] std::string totals() const {
    return fmt::format(R"({{"target": "{}", "family": "{}", {}}})", client.target_name(),
                       client.family(), totals_text(sent_, outcomes_, 0, working_at_));
  }

  Client client;
  bool is_polled = false;

 private:
  /// A call may cross several daemons that are stopped one after the other.
  static constexpr Duration time_until_hung = std::chrono::seconds(40);

  void check(const Error& error, std::uint32_t number, Duration timeout) const {
    const bool has_expired = error.code == ErrorCode::timed_out && timeout != Duration::zero();
    const bool is_passed_on = error.note == failed_further_on;
    if (error.code == ErrorCode::no_such_method) {
      report_unknown_method(client.target_name(), error);
    } else if (!has_expired && !is_passed_on && !comes_of_a_fault(error)) {
      report_violation("wrong error", 0, number, "ended with " + error.to_string());
    }
  }

  std::uint32_t sent_ = 0;
  std::map<std::uint32_t, std::int64_t> beats_left_;
  std::map<unsigned, std::uint64_t> outcomes_;
  Clock::time_point working_at_;
};

class Daemon {
 public:
  Daemon(Router& router, std::uint32_t seed, std::span<char*> neighbours)
      : router_(router),
        orders_(router.context()),
        dice_(seed),
        twins_(router, "twin"),
        ticker_(router.context(), beat_period, [this] { beat(); }) {
    for (const char* name : neighbours) neighbours_.emplace_back(router, name);
    serve(router, relay_method, [this](ArgsView args, RawResponder responder) {
      take(args.get<std::uint32_t>("hops").value(), std::move(responder));
    }).detach();
    serve(router, poll_method, [this](ArgsView, RawResponder responder) {
      polls_.push_front(std::move(responder));
      polls_.front().on_given_up([this, poll = polls_.begin()] { polls_.erase(poll); });
    }).detach();
  }

 private:
  static constexpr std::string_view relay_method = "graph/0.1/relay";
  static constexpr std::string_view poll_method = "graph/0.1/poll";
  static constexpr std::size_t most_hops = 3;

  /// Its answer goes when the last question lets go of it.
  struct Job {
    explicit Job(RawResponder owed) : responder(std::move(owed)) {}
    Job(const Job&) = delete;
    Job& operator=(const Job&) = delete;
    ~Job() {
      if (has_failed) responder.fail(command_failed(std::string(failed_further_on)));
      responder.reply(ArgsView());
    }

    RawResponder responder;
    bool has_failed = false;
  };

  void relay(Neighbour& next, std::size_t hops, UniqueFunction<void(bool)> done = {}) {
    const Args args =
        Args().add("hops", static_cast<std::uint32_t>(hops)).add("payload", dice_.payload());
    const auto timeout = std::chrono::milliseconds(dice_.one_in(8) ? 1 + dice_.up_to(100) : 0);
    next.call(relay_method, args, timeout, std::move(done));
  }

  void take(std::uint32_t hops, RawResponder responder) {
    if (hops == 0 || orders_.is_draining()) {
      if (dice_.one_in(2)) return responder.reply(ArgsView());
      deferred_.push_back(std::move(responder));
      return;
    }
    const auto job = std::make_shared<Job>(std::move(responder));
    for (std::size_t left = 1 + dice_.up_to(1); left > 0; --left) {
      Neighbour& next = neighbours_[dice_.up_to(neighbours_.size() - 1)];
      const auto ask = [this, &next, hops, job] {
        relay(next, hops - 1, [job](bool has_succeeded) { job->has_failed |= !has_succeeded; });
      };
      if (dice_.one_in(4)) {
        next.client.wait_for_room([ask](const Result<void>& room) {
          if (!room) report("violation wrong error: " + room.error().to_string());
          ask();
        });
      } else {
        ask();
      }
    }
  }

  void feed(Neighbour& next) {
    if (!std::exchange(next.is_polled, true)) {
      next.call(poll_method, {}, std::chrono::milliseconds(1 + dice_.up_to(300)),
                [&next](bool /*has_succeeded*/) { next.is_polled = false; });
    }
    // A burst now and then fills the queue, and leaves the CPU to the faults in between.
    for (std::size_t left = dice_.one_in(8) ? 16 : 0; left > 0 && next.client.has_room(); --left) {
      relay(next, dice_.up_to(most_hops));
    }
  }

  void beat() {
    for (RawResponder& owed : std::exchange(deferred_, {})) owed.reply(ArgsView());
    twins_.beat();
    for (Neighbour& next : neighbours_) next.beat();
    if (orders_.may_call()) {
      for (Neighbour& next : neighbours_) feed(next);
      twins_.call(twin_method(dice_.up_to(twin_methods - 1)), {}, {});
    }
    const bool is_done = orders_.is_draining() && twins_.is_drained() &&
                         std::ranges::all_of(neighbours_, &Neighbour::is_drained);
    if (++beats_ % 8 == 0 || is_done) {
      std::string totals = twins_.totals();
      for (const Neighbour& next : neighbours_) totals += ", " + next.totals();
      report(fmt::format("totals [{}]", totals));
    }
    if (!is_done) return;
    for (RawResponder& poll : polls_) poll.reply(ArgsView());
    router_.context().stop();
  }

  Router& router_;
  Orders orders_;
  Dice dice_;
  Neighbour twins_;
  std::deque<Neighbour> neighbours_;
  std::list<RawResponder> polls_;
  std::vector<RawResponder> deferred_;
  std::uint64_t beats_ = 0;
  Ticker ticker_;
};

}  // namespace
}  // namespace xipc::soak

int main(int argc, char** argv) try {
  if (argc < 4) throw std::invalid_argument("usage: soak_daemon SEED CLASS NEIGHBOUR...");
  boost::asio::io_context io(1);
  auto options = xipc::RouterOptions::from_environment();
  options.limits.max_queued_calls = 6;
  options.limits.max_queued_bytes = 100'000;
  xipc::Router router(io, argv[2], options);
  xipc::soak::Daemon daemon(router, static_cast<std::uint32_t>(std::stoul(argv[1])),
                            std::span(argv + 3, argv + argc));
  xipc::soak::HeapTrimmer trimmer(io);
  io.run();
} catch (const std::exception& error) {
  std::cerr << "soak_daemon: " << error.what() << '\n';
  return 1;
}
