// soak_caller ID CLASS...: sends a paced stream of numbered calls to each class, checks how each
// ends, and reports its totals. SIGUSR1 pauses the calls or resumes them. On SIGTERM it waits for
// every call to end, and exits.

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <deque>
#include <iostream>
#include <list>
#include <map>
#include <random>
#include <set>
#include <typeindex>

#include "libxipc/io/timer.hh"
#include "libxipc/tests/programs/soak.hh"

namespace xipc::soak {
namespace {

// Time is counted in beats, so that a caller that was stopped does not take its calls for hung.
constexpr auto beat_period = std::chrono::milliseconds(25);
constexpr std::uint64_t beats_per_report = 8;
constexpr std::uint64_t beats_until_hung = std::chrono::seconds(20) / beat_period;

constexpr std::size_t window = 64;
constexpr std::size_t largest_burst = 8;
/// More than any ring, pipe or socket holds, so that some faults strike in the middle of a frame.
constexpr std::size_t largest_payload = 300'000;

/// Random sizes and slices of one block of random bytes.
class Dice {
 public:
  explicit Dice(std::uint32_t seed) : engine_(seed), noise_(2 * largest_payload) {
    // Drawing every byte would make each restart slow.
    for (std::size_t i = 0; i < noise_.size(); i += 1 + up_to(64)) {
      noise_[i] = static_cast<std::uint8_t>(engine_());
    }
  }

  std::size_t up_to(std::size_t most) { return engine_() % (most + 1); }

  Bytes payload() {
    const std::size_t size = up_to(up_to(200) == 0 ? largest_payload : 500);
    return Bytes(noise_).subspan(up_to(largest_payload), size);
  }

 private:
  std::minstd_rand engine_;
  std::vector<std::uint8_t> noise_;
};

/// The calls to one class.
class Stream {
 public:
  Stream(Router& router, std::string_view target, std::uint32_t id)
      : client_(router, target), id_(id) {}

  [[nodiscard]] bool is_drained() const { return calls_.empty(); }

  void send_burst(Dice& dice) {
    for (std::size_t left = dice.up_to(largest_burst);
         left > 0 && calls_.size() < window && client_.has_room(); --left) {
      send(dice.payload(), dice.up_to(9) == 0);
    }
  }

  void age() {
    ++beat_;
    if (!calls_.empty() && beat_ - calls_.front().sent_at == beats_until_hung) {
      report_violation("hung", id_, first_number_,
                       "to " + client_.target_name() + " has not ended");
    }
  }

  /// In JSON. The names are those that the driver gave, and the library's own.
  [[nodiscard]] std::string totals() const {
    std::string outcomes;
    for (const auto& [code, count] : outcomes_) {
      outcomes += fmt::format(R"({}"{}": {})", outcomes.empty() ? "" : ", ", code, count);
    }
    return fmt::format(
        R"({{"target": "{}", "family": "{}", "sent": {}, "outcomes": {{{}}}, "methods": {}}})",
        client_.target_name(), client_.family(), next_number() - 1, outcomes,
        answered_methods_.size());
  }

 private:
  struct Arrival {
    std::uint32_t target_pid = 0;
    std::uint64_t position = 0;
  };

  struct Call {
    Bytes payload{};
    std::uint64_t sent_at = 0;
    bool ended = false;
    std::optional<Arrival> arrival{};
  };

  [[nodiscard]] std::uint32_t next_number() const {
    return first_number_ + static_cast<std::uint32_t>(calls_.size());
  }

  void send(Bytes payload, bool deferred) {
    const std::uint32_t number = next_number();
    const std::uint64_t sum = checksum(id_, number, payload);
    calls_.push_back({.payload = payload, .sent_at = beat_});
    if (deferred) {
      client_.answer_later({id_, number, sum, payload}, ending<calls::AnswerLaterReply>(number));
    } else {
      client_.answer_now({id_, number, sum, payload}, ending<calls::AnswerNowReply>(number));
    }
  }

  template <typename Reply>
  std::function<void(const Result<Reply>&)> ending(std::uint32_t number) {
    return [this, number](const Result<Reply>& reply) {
      if (number < first_number_ || std::exchange(calls_[number - first_number_].ended, true)) {
        report_violation("repeated", id_, number, "ended twice");
        return;
      }
      ++outcomes_[static_cast<unsigned>(reply ? ErrorCode::okay : reply.error().code)];
      if (reply) {
        check_reply(number, *reply);
      } else {
        check_error(number, reply.error());
      }
      retire_ended_calls();
    };
  }

  template <typename Reply>
  void check_reply(std::uint32_t number, const Reply& reply) {
    Call& call = calls_[number - first_number_];
    call.arrival = {reply.target_pid, reply.arrival};
    answered_methods_.insert(typeid(Reply));
    if (reply.stream != id_ || reply.number != number) {
      report_violation("lost", id_, number, fmt::format("got the reply to call {}", reply.number));
    } else if (text_of(reply.payload) != text_of(call.payload)) {
      report_violation("damaged", id_, number, "got another payload back");
    }
  }

  void check_error(std::uint32_t number, const Error& error) const {
    // A 202 comes of a key that finders have since replaced, or a port that has changed hands.
    constexpr std::array expected{ErrorCode::no_finder, ErrorCode::resolve_failed,
                                  ErrorCode::no_such_method, ErrorCode::transport_failed};
    if (std::ranges::find(expected, error.code) == expected.end()) {
      report_violation("wrong error", id_, number, "ended with " + error.to_string());
    }
  }

  /// In the order sent, which is the order in which each instance must have taken them.
  void retire_ended_calls() {
    for (; !calls_.empty() && calls_.front().ended; calls_.pop_front(), ++first_number_) {
      const std::optional<Arrival>& arrival = calls_.front().arrival;
      if (!arrival) continue;
      if (arrival->target_pid == last_arrival_.target_pid &&
          arrival->position <= last_arrival_.position) {
        report_violation("reordered", id_, first_number_, "was run before an earlier one");
      }
      last_arrival_ = *arrival;
    }
  }

  calls::Client client_;
  std::uint32_t id_;
  /// From the oldest that has not ended, whose number is `first_number_`.
  std::deque<Call> calls_;
  std::uint32_t first_number_ = 1;
  Arrival last_arrival_;
  std::uint64_t beat_ = 0;
  std::map<unsigned, std::uint64_t> outcomes_;
  std::set<std::type_index> answered_methods_;
};

class Caller {
 public:
  Caller(Router& router, std::uint32_t id, std::span<char*> targets)
      : router_(router),
        timer_(EventLoop(router.context())),
        signals_(router.context(), SIGTERM, SIGUSR1),
        dice_(id) {
    constexpr std::uint32_t streams_per_id = 100;
    std::uint32_t stream = id * streams_per_id;
    for (const char* target : targets) {
      streams_.emplace_back(router, target, stream++);
      watches_.push_back(
          router.watch_class(target, [this](const TargetEvent& event) { note(event); }));
    }
    await_signal();
    beat();
  }

 private:
  void await_signal() {
    signals_.async_wait([this](const boost::system::error_code& error, int signal) {
      if (error) return;
      if (signal == SIGTERM) draining_ = true;
      if (signal == SIGUSR1) paused_ = !paused_;
      await_signal();
    });
  }

  void note(const TargetEvent& event) {
    const bool is_news = event.is_birth ? alive_.insert(event.instance_name).second
                                        : alive_.erase(event.instance_name) == 1;
    if (!is_news) report("violation repeated: an event for " + printable(event.instance_name));
  }

  void beat() {
    for (Stream& stream : streams_) {
      stream.age();
      if (!draining_ && !paused_) stream.send_burst(dice_);
    }
    const bool is_done = draining_ && std::ranges::all_of(streams_, &Stream::is_drained);
    if (++beats_ % beats_per_report == 0 || is_done) report_totals();
    if (is_done) {
      router_.context().stop();
    } else {
      timer_.start(beat_period, [this] { beat(); });
    }
  }

  void report_totals() const {
    std::string streams;
    for (const Stream& stream : streams_)
      streams += (streams.empty() ? "" : ", ") + stream.totals();
    report(fmt::format(R"({{"alive": {}, "streams": [{}]}})", alive_.size(), streams));
  }

  Router& router_;
  Timer timer_;
  boost::asio::signal_set signals_;
  Dice dice_;
  std::list<Stream> streams_;
  std::set<std::string> alive_;
  std::vector<Subscription> watches_;
  std::uint64_t beats_ = 0;
  bool paused_ = false;
  bool draining_ = false;
};

}  // namespace
}  // namespace xipc::soak

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: soak_caller ID CLASS...");
  boost::asio::io_context io(1);
  xipc::Router router(io, xipc::soak::caller_class);
  xipc::soak::Caller caller(router, static_cast<std::uint32_t>(std::stoul(argv[1])),
                            std::span(argv + 2, argv + argc));
  xipc::soak::HeapTrimmer trimmer(io);
  io.run();
} catch (const std::exception& error) {
  std::cerr << "soak_caller: " << error.what() << '\n';
  return 1;
}
