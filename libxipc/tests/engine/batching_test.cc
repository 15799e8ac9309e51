// How many writes a batch of calls takes.

#include <gtest/gtest.h>

#include <numeric>

#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {
namespace {

struct Batch {
  std::uint32_t calls;
  std::size_t cheap_batch = 10;
  bool polling = true;
};

std::size_t writes_to_answer(const Batch& batch) {
  FakeNetwork network;
  network.wire.cheap_batch = batch.cheap_batch;
  network.target().set_polling(batch.polling);
  std::vector<std::uint32_t> sent(batch.calls);
  std::iota(sent.begin(), sent.end(), 1U);
  for (const std::uint32_t number : sent) {
    network.wire.to_target.bytes += request(number, FakeNetwork::echo_xrl, numbered(number));
  }
  network.settle();

  std::vector<std::uint32_t> answered;
  for (const Frame& frame : take_frames(network.wire.to_caller.bytes)) {
    answered.push_back(frame.seqno);
  }
  EXPECT_EQ(answered, sent);
  return network.wire.to_caller.transfers;
}

TEST(Batches, AreSplitOnceIfHalfIsWorthAWrite) {
  EXPECT_EQ(writes_to_answer({.calls = 1}), 1);
  EXPECT_EQ(writes_to_answer({.calls = 18}), 1);
  EXPECT_EQ(writes_to_answer({.calls = 20}), 2);
  EXPECT_EQ(writes_to_answer({.calls = 1000}), 2);
}

TEST(Batches, StayWholeWithoutPollingOrCheapWrites) {
  EXPECT_EQ(writes_to_answer({.calls = 100, .polling = false}), 1);
  EXPECT_EQ(writes_to_answer({.calls = 100, .cheap_batch = 0}), 1);
}

TEST(Batches, OfRepliesLetTheNextCallsLeaveAtTheirMiddle) {
  constexpr std::size_t window = 40;
  FakeNetwork network;
  network.wire.cheap_batch = 10;
  CallerSession& caller = network.caller();
  caller.set_polling(true);
  std::vector<bool> had_written;
  for (std::size_t i = 0; i < window; ++i) {
    caller.call(RequestPrefix(FakeNetwork::echo_xrl), ArgsWriter::of(Args()), [&](const Outcome&) {
      had_written.push_back(!network.wire.to_target.bytes.empty());
      network.call(FakeNetwork::echo_xrl);
    });
  }
  caller.service();
  network.target().service();
  caller.service();

  ASSERT_EQ(had_written.size(), window);
  EXPECT_FALSE(had_written[window / 2 - 1]);
  EXPECT_TRUE(had_written[window / 2]);
}

}  // namespace
}  // namespace xipc::test
