// soak_target CLASS: answers the soak's calls, and reports any that is damaged, repeated or out of
// order on its connection.

#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <iostream>
#include <vector>

#include "libxipc/io/timer.hh"
#include "libxipc/tests/programs/soak.hh"

namespace xipc::soak {
namespace {

/// Its tables have a fixed size, so that any growth in the process's memory is the library's.
class Target final : public calls::Target {
 public:
  explicit Target(Router& router)
      : calls::Target(router), router_(router), timer_(EventLoop(router.context())) {}

 private:
  static constexpr auto delay = std::chrono::milliseconds(20);

  struct Connection {
    std::uint64_t id = 0;
    std::uint32_t last_number = 0;
  };

  struct Deferred {
    Responder<calls::AnswerLaterReply> responder;
    calls::AnswerLaterReply reply;
  };

  Result<calls::AnswerNowReply> answer_now(const calls::AnswerNowArgs& args) override {
    return take<calls::AnswerNowReply>(args);
  }

  void async_answer_later(const calls::AnswerLaterArgs& args,
                          Responder<calls::AnswerLaterReply> responder) override {
    if (deferred_.empty()) timer_.start(delay, [this] { answer_deferred(); });
    deferred_.push_back({std::move(responder), take<calls::AnswerLaterReply>(args)});
  }

  void answer_deferred() {
    for (; !deferred_.empty(); deferred_.pop_back()) {
      deferred_.back().responder.reply(deferred_.back().reply);
    }
  }

  template <typename Reply, typename Call>
  Reply take(const Call& call) {
    if (call.checksum != checksum(call.stream, call.number, call.payload)) {
      report_violation("damaged", call.stream, call.number, "has the wrong checksum");
    }
    check_is_new(call.stream, call.number);
    check_order(call.stream, call.number);
    return {.stream = call.stream,
            .number = call.number,
            .target_pid = pid_,
            .arrival = arrivals_++,
            .payload = {call.payload.begin(), call.payload.end()}};
  }

  void check_is_new(std::uint32_t stream, std::uint32_t number) {
    constexpr std::size_t stream_spacing = 7919;
    const std::uint64_t call = std::uint64_t{stream} << 32 | number;
    std::uint64_t& slot = recent_calls_[(stream * stream_spacing + number) % recent_calls_.size()];
    if (std::exchange(slot, call) == call) {
      report_violation("repeated", stream, number, "arrived twice");
    }
  }

  /// A call that failed may still be run from a connection that its caller has given up. So order
  /// across connections holds only for calls that succeed, and the caller checks that.
  void check_order(std::uint32_t stream, std::uint32_t number) {
    const std::uint64_t id = router_.current_peer()->connection_id;
    Connection& connection = connections_[id % connections_.size()];
    if (connection.id == id && number <= connection.last_number) {
      report_violation("reordered", stream, number,
                       fmt::format("arrived after call {}", connection.last_number));
    }
    connection = {id, number};
  }

  Router& router_;
  Timer timer_;
  std::vector<Deferred> deferred_;
  std::vector<std::uint64_t> recent_calls_ = std::vector<std::uint64_t>(1 << 16);
  std::vector<Connection> connections_ = std::vector<Connection>(1 << 10);
  std::uint32_t pid_ = static_cast<std::uint32_t>(::getpid());
  std::uint64_t arrivals_ = 0;
};

}  // namespace
}  // namespace xipc::soak

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: soak_target CLASS");
  boost::asio::io_context io(1);
  boost::asio::signal_set signals(io, SIGTERM);
  xipc::Router router(io, argv[1]);
  const xipc::soak::Target target(router);
  signals.async_wait([&](const boost::system::error_code&, int) {
    router.shutdown([&io](const xipc::Result<void>& /*drained*/) { io.stop(); },
                    std::chrono::seconds(1));
  });
  xipc::soak::HeapTrimmer trimmer(io);
  io.run();
} catch (const std::exception& error) {
  std::cerr << "soak_target: " << error.what() << '\n';
  return 1;
}
