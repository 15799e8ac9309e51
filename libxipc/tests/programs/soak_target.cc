// soak_target CLASS PARTNER: answers the soak's calls as a routing daemon would: some slowly, some
// late, and some only after a call to the class PARTNER, which calls back.

#include <unistd.h>

#include <boost/asio/signal_set.hpp>
#include <iostream>
#include <map>
#include <random>
#include <thread>
#include <vector>

#include "libxipc/tests/programs/soak_arrivals.hh"
#include "libxipc/tests/programs/soak_passing_methods.hh"

namespace xipc::soak {
namespace {

class Target final : public calls::Target {
 public:
  Target(Router& router, std::string_view partner)
      : calls::Target(router),
        router_(router),
        partner_(partner),
        ticker_(router.context(), longest_deferral, [this] { answer_deferred(); }) {}

  void shut_down() {
    is_leaving_ = true;
    router_.shutdown([this](const Result<void>& /*drained*/) { router_.context().stop(); },
                     std::chrono::seconds(1));
  }

 private:
  static constexpr auto longest_deferral = std::chrono::milliseconds(20);

  struct Deferred {
    Responder<calls::AnswerLaterReply> responder;
    calls::AnswerLaterReply reply;
  };

  Result<calls::AnswerNowReply> answer_now(const calls::AnswerNowArgs& args) override {
    return take<calls::AnswerNowReply>(args);
  }

  void async_answer_later(const calls::AnswerLaterArgs& args,
                          Responder<calls::AnswerLaterReply> responder) override {
    deferred_.push_back({std::move(responder), take<calls::AnswerLaterReply>(args)});
  }

  void answer_deferred() {
    for (; !deferred_.empty(); deferred_.pop_back()) {
      deferred_.back().responder.reply(deferred_.back().reply);
    }
  }

  void async_ask_partner(const calls::AskPartnerArgs& args,
                         Responder<calls::AskPartnerReply> responder) override {
    client_of(partner_).call_back(
        {.origin = router_.class_name(), .payload = args.payload},
        passing_on<calls::CallBackReply>(partner_, take<calls::AskPartnerReply>(args),
                                         std::move(responder)));
  }

  void async_call_back(const calls::CallBackArgs& args,
                       Responder<calls::CallBackReply> responder) override {
    const std::string origin(args.origin);
    client_of(origin).echo(
        {.payload = args.payload},
        passing_on<calls::EchoReply>(origin, calls::CallBackReply{}, std::move(responder)));
  }

  Result<calls::EchoReply> echo(const calls::EchoArgs& args) override {
    return calls::EchoReply{.payload = {args.payload.begin(), args.payload.end()}};
  }

  /// A callback for a call to `asked`, which answers with the payload that came back, or with 102.
  template <typename Answer, typename Reply>
  UniqueFunction<void(const Result<Answer>&)> passing_on(std::string asked, Reply reply,
                                                         Responder<Reply> responder) {
    return [this, asked = std::move(asked), reply = std::move(reply),
            responder = std::move(responder)](const Result<Answer>& answer) mutable {
      if (answer) {
        reply.payload = answer->payload;
        responder.reply(reply);
      } else {
        check_error(asked, answer.error());
        responder.reply(Result<Reply>(command_failed(answer.error().to_string())));
      }
    };
  }

  void check_error(std::string_view asked, const Error& error) const {
    const bool is_passed_on =
        error.code == ErrorCode::command_failed && error.method == calls::CallBackMethod::name;
    const bool is_cut_short = error.code == ErrorCode::aborted && is_leaving_;
    if (error.code == ErrorCode::no_such_method) {
      report_unknown_method(asked, error);
    } else if (!comes_of_a_fault(error) && !is_passed_on && !is_cut_short) {
      report(fmt::format("violation wrong error: from {}, {}", asked, error.to_string()));
    }
  }

  /// Kept, so that the process holds the same connections at the end of every round.
  calls::Client& client_of(const std::string& name) {
    return clients_.try_emplace(name, router_, name).first->second;
  }

  template <typename Reply, typename Call>
  Reply take(const Call& call) {
    work();
    return {.stream = call.stream,
            .number = call.number,
            .target_pid = pid_,
            .arrival = arrivals_.check(call, router_.current_peer()->connection_id),
            .payload = {call.payload.begin(), call.payload.end()}};
  }

  /// Sleeping holds the event loop just as computing would, and lets dozens of targets share a CPU.
  void work() {
    constexpr unsigned calls_for_each_slow_one = 10;
    constexpr unsigned most_microseconds = 4000;
    if (dice_() % calls_for_each_slow_one != 0) return;
    std::this_thread::sleep_for(std::chrono::microseconds(dice_() % most_microseconds));
  }

  Router& router_;
  std::string partner_;
  std::map<std::string, calls::Client> clients_;
  Arrivals arrivals_;
  std::vector<Deferred> deferred_;
  std::uint32_t pid_ = static_cast<std::uint32_t>(::getpid());
  std::minstd_rand dice_{pid_};
  bool is_leaving_ = false;
  Ticker ticker_;
};

}  // namespace
}  // namespace xipc::soak

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: soak_target CLASS PARTNER");
  boost::asio::io_context io(1);
  boost::asio::signal_set signals(io, SIGTERM);
  xipc::Router router(io, argv[1]);
  xipc::soak::report("instance " + router.instance_name());
  xipc::soak::Target target(router, argv[2]);
  xipc::soak::PassingMethods passing_methods(router);
  signals.async_wait([&target](const boost::system::error_code&, int) { target.shut_down(); });
  xipc::soak::HeapTrimmer trimmer(io);
  io.run();
} catch (const std::exception& error) {
  std::cerr << "soak_target: " << error.what() << '\n';
  return 1;
}
