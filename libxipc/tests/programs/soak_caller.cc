// soak_caller ID CLASS...: sends a paced stream of checked calls to each class, and reports its
// totals and each birth and death that it hears of. SIGUSR1 pauses the calls or resumes them. On
// SIGTERM it waits for every call to end, and exits.

#include <algorithm>
#include <deque>
#include <iostream>
#include <span>

#include "libxipc/tests/programs/soak_stream.hh"

namespace xipc::soak {
namespace {

void report_event(const TargetEvent& event) {
  report(fmt::format("{} {} {} {}", event.is_birth ? "birth" : "death", seconds_of(Clock::now()),
                     printable(event.class_name), printable(event.instance_name)));
}

class Caller {
 public:
  Caller(Router& router, std::uint32_t id, std::span<char*> targets)
      : router_(router),
        orders_(router.context()),
        dice_(id),
        ticker_(router.context(), beat_period, [this] { beat(); }) {
    constexpr std::uint32_t streams_per_id = 100;
    std::uint32_t stream = id * streams_per_id;
    for (const char* target : targets) {
      streams_.emplace_back(router, target, stream++, dice_);
      watches_.push_back(router.watch_class(target, report_event));
    }
  }

 private:
  static constexpr std::uint64_t beats_per_report = 8;
  /// However many targets there are, so that a larger soak spends its CPU time on faults.
  static constexpr std::size_t bursts_per_beat = 10;

  void beat() {
    for (Stream& stream : streams_) stream.beat();
    for (std::size_t burst = 0; burst < bursts_per_beat && orders_.may_call(); ++burst) {
      streams_[dice_.up_to(streams_.size() - 1)].send_burst();
    }
    const bool is_done =
        orders_.is_draining() && std::ranges::all_of(streams_, &Stream::is_drained);
    if (++beats_ % beats_per_report == 0 || is_done) report_totals();
    if (is_done) router_.context().stop();
  }

  void report_totals() const {
    std::string streams;
    for (const Stream& stream : streams_) {
      streams += (streams.empty() ? "" : ", ") + stream.totals();
    }
    report(fmt::format("totals [{}]", streams));
  }

  Router& router_;
  Orders orders_;
  Dice dice_;
  std::deque<Stream> streams_;
  std::vector<Subscription> watches_;
  std::uint64_t beats_ = 0;
  Ticker ticker_;
};

}  // namespace
}  // namespace xipc::soak

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument("usage: soak_caller ID CLASS...");
  boost::asio::io_context io(1);
  xipc::Router router(io, "soak_caller");
  xipc::soak::Caller caller(router, static_cast<std::uint32_t>(std::stoul(argv[1])),
                            std::span(argv + 2, argv + argc));
  xipc::soak::HeapTrimmer trimmer(io);
  io.run();
} catch (const std::exception& error) {
  std::cerr << "soak_caller: " << error.what() << '\n';
  return 1;
}
