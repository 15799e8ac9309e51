// Promises that must hold however bytes are split, delayed and cut.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "libxipc/tests/engine/fake_network.hh"
#include "libxipc/tests/support/properties.hh"

namespace xipc::test {
namespace {

enum class Protocol : std::uint8_t { frames, finder_messages };

/// Two sessions whose bytes move only as a script allows, with limits low enough to be reached.
class ScriptedRun {
 public:
  explicit ScriptedRun(Protocol protocol) : protocol_(protocol) {
    net_.limits.max_queued_bytes = 20'000;
    net_.limits.max_held_calls = 24;
    net_.wire.cheap_batch = 2;
    allow(0);
    calling_end().set_polling(true);
    answering_end().set_polling(true);
  }

  void play(const Script& script) {
    for (const std::uint32_t step : script) act(step % action_count, step / action_count);
  }

  void cut(int error) { net_.wire.cut(error); }

  /// Lets everything through, and answers all that is held.
  void finish() {
    allow(unlimited);
    for (net_.settle(); !net_.held.empty(); net_.settle()) net_.release();
  }

  void check(bool may_fail) const {
    RC_ASSERT(net_.exceptions.empty());
    std::vector<std::uint32_t> in_order(net_.delivered.size());
    std::iota(in_order.begin(), in_order.end(), 0U);
    RC_ASSERT(net_.delivered == in_order);
    for (std::size_t number = 0; number < calls_.size(); ++number) {
      const Call& call = calls_[number];
      RC_ASSERT(call.results.size() == 1U);
      if (const Result<Args>& result = call.results[0]) {
        RC_ASSERT(number < net_.delivered.size());
        RC_ASSERT(atom_bytes(*result) == atom_bytes(call.args));
      } else {
        RC_ASSERT(may_fail && result.error().code == ErrorCode::transport_failed);
      }
    }
  }

 private:
  struct Call {
    Args args;
    std::vector<Result<Args>> results;
  };

  static constexpr std::uint32_t action_count = 11;

  void act(std::uint32_t action, std::uint32_t amount) {
    // Mostly a few bytes, so that headers are split too; sometimes many frames' worth.
    const std::size_t size = amount % 3 == 0 ? amount % 12'000 : amount % 40;
    switch (action) {
      case 0:
      case 1:
        return call(amount % 2 == 0 ? "echo" : "hold", size);
      case 2:
        if (!net_.held.empty()) net_.release(amount % net_.held.size());
        return;
      case 3:
        return grant(net_.wire.to_target.may_write, size, calling_end());
      case 4:
        return grant(net_.wire.to_target.may_read, size, answering_end());
      case 5:
        return grant(net_.wire.to_caller.may_write, size, answering_end());
      case 6:
        return grant(net_.wire.to_caller.may_read, size, calling_end());
      case 7:
        calling_end().set_polling(amount % 2 == 0);
        return;
      case 8:
        // Long enough to trim buffers, and too short for any deadline.
        (amount % 2 == 0 ? calling_end() : answering_end()).tick(std::chrono::milliseconds(1));
        return;
      default:
        allow(size);
        return net_.settle();
    }
  }

  static void grant(std::size_t& budget, std::size_t size, Session& session) {
    budget = size;
    if (!session.is_closed()) session.service();
  }

  void allow(std::size_t size) {
    for (Stream* stream : {&net_.wire.to_target, &net_.wire.to_caller}) {
      stream->may_read = stream->may_write = size;
    }
  }

  void call(const std::string& name, std::size_t padding) {
    if (!calling_end().is_open()) return;
    const auto number = static_cast<std::uint32_t>(calls_.size());
    const Args& args = calls_.emplace_back(Call{numbered(number, padding), {}}).args;
    Completion done = [this, number](const Outcome& outcome) {
      calls_[number].results.push_back(decode_outcome<Args>(outcome, {}));
    };
    if (protocol_ == Protocol::frames) {
      net_.caller().call(RequestPrefix(name == "echo" ? net_.echo_xrl : net_.hold_xrl),
                         ArgsWriter::of(args), std::move(done));
    } else {
      net_.client().call("finder", "test/0.1/" + name, args, std::move(done));
    }
    RC_ASSERT(calls_[number].results.empty());
  }

  Session& calling_end() {
    if (protocol_ == Protocol::frames) return net_.caller();
    return net_.client();
  }

  Session& answering_end() {
    if (protocol_ == Protocol::frames) return net_.target();
    return net_.finder();
  }

  Protocol protocol_;
  std::vector<Call> calls_;
  FakeNetwork net_;
};

class AnySchedule : public testing::TestWithParam<Protocol> {};

INSTANTIATE_TEST_SUITE_P(Engine, AnySchedule,
                         testing::Values(Protocol::frames, Protocol::finder_messages),
                         [](const auto& about) {
                           return about.param == Protocol::frames ? "frames" : "finder_messages";
                         });

TEST_P(AnySchedule, DeliversEveryCallInOrderAndAnswersItOnce) {
  check_seeded([] {
    ScriptedRun run(GetParam());
    run.play(any_script());
    run.finish();
    run.check(false);
  });
}

TEST_P(AnySchedule, CutAnywhereCompletesEveryCallOnceAndRepeatsNone) {
  check_seeded([] {
    ScriptedRun run(GetParam());
    run.play(any_script());
    run.cut(*rc::gen::element(0, ECONNRESET, EPROTO));
    run.play(any_script());
    run.finish();
    run.check(true);
  });
}

TEST(AnyDamage, ToRepliesStillCompletesEveryCallOnce) {
  check_seeded([] {
    FakeNetwork net;
    for (std::uint32_t number = 0; number < 5; ++number) net.call(net.echo_xrl, numbered(number));
    net.caller().service();
    net.target().service();
    std::string& replies = net.wire.to_caller.bytes;
    for (const std::uint32_t step : any_script()) {
      if (step % 16 == 0) replies.at((step >> 4) % replies.size()) = static_cast<char>(step >> 12);
    }
    net.wire.to_caller.ended = true;
    net.settle();
    RC_ASSERT(net.results.size() == 5U);
  });
}

TEST(PendingCalls, MatchEachNumberToItsCallAcrossTwoToThe32) {
  check_seeded([] {
    PendingCalls pending(-*rc::gen::inRange<std::uint32_t>(1, 50));
    std::vector<std::pair<std::uint32_t, std::size_t>> model;
    std::size_t calls = 0;
    std::size_t completed = 0;
    for (const std::uint32_t step : any_script()) {
      if (step % 5 < 3 || model.empty()) {
        const std::size_t id = ++calls;
        model.emplace_back(pending.add([&completed, id](const Outcome&) { completed = id; }), id);
        RC_ASSERT(model.back().first != 0U);
        continue;
      }
      const auto chosen = model.begin() + static_cast<std::ptrdiff_t>(step / 5 % model.size());
      pending.take(chosen->first).done({});
      RC_ASSERT(completed == chosen->second);
      RC_ASSERT(!pending.contains(chosen->first));
      if (step % 7 == 0) pending.shrink();
      model.erase(chosen);
    }
    std::vector<std::uint32_t> oldest_first;
    for (const auto& entry : model) oldest_first.push_back(entry.first);
    RC_ASSERT(pending.seqnos() == oldest_first);
  });
}

TEST(Buffer, IsAQueueOfBytes) {
  check_seeded([] {
    Buffer buffer;
    std::string model;
    for (const std::uint32_t step : any_script()) {
      const std::size_t size = step / 4 % 700;
      if (step % 4 < 2) {
        const std::string bytes = std::to_string(step) + std::string(size, static_cast<char>(step));
        buffer.append(bytes_of(bytes));
        model += bytes;
      } else if (step % 4 == 2) {
        buffer.consume(std::min(2 * size, model.size()));
        model.erase(0, 2 * size);
      } else {
        buffer.trim();
      }
      RC_ASSERT(std::string(text_of(buffer.bytes())) == model);
    }
  });
}

}  // namespace
}  // namespace xipc::test
