// How a transport's channels end: by half-close, by close, and by a peer's death.

#include <csignal>
#include <random>

#include "libxipc/tests/transports/transport_suite.hh"

namespace xipc::transport_test {
namespace {

/// Blocks SIGPIPE, so that one shows even where the test runner ignores it.
class SigpipeTrap {
 public:
  SigpipeTrap() {
    sigemptyset(&sigpipe_);
    sigaddset(&sigpipe_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &sigpipe_, &before_);
  }
  SigpipeTrap(const SigpipeTrap&) = delete;
  SigpipeTrap& operator=(const SigpipeTrap&) = delete;
  ~SigpipeTrap() {
    const timespec no_wait{};
    EXPECT_NE(::sigtimedwait(&sigpipe_, nullptr, &no_wait), SIGPIPE);
    ::pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t sigpipe_{};
  sigset_t before_{};
};

void expect_half_close_to_work(Endpoint& first, Endpoint& second) {
  first.send("question");
  first->shutdown_write();
  const Endpoint::Rest question = second.receive_until_end();
  EXPECT_EQ(question.bytes, "question");
  EXPECT_EQ(question.error, 0);
  EXPECT_FALSE(second->peer_gone());
  EXPECT_TRUE(first->write(bytes_of("more")).ended);
  EXPECT_TRUE(second.comes_to_rest({}));
  EXPECT_TRUE(first.comes_to_rest({.read = true}));

  second.send("answer");
  second->shutdown_write();
  const Endpoint::Rest answer = first.receive_until_end();
  EXPECT_EQ(answer.bytes, "answer");
  EXPECT_EQ(answer.error, 0);
}

TEST_P(TransportSuite, EitherEndMayHalfCloseAndStillRead) {
  const SigpipeTrap trap;
  Connection one = connected();
  expect_half_close_to_work(one.caller, one.target);
  Connection other = connected();
  expect_half_close_to_work(other.target, other.caller);
}

TEST_P(TransportSuite, AHalfCloseWakesASleepingReader) {
  auto [caller, target] = connected();
  ASSERT_TRUE(target.comes_to_rest({.read = true}));
  caller->shutdown_write();
  EXPECT_EQ(target.receive_until_end().error, 0);
}

TEST_P(TransportSuite, AFullChannelIsDeliveredAfterItsWriterCloses) {
  auto [caller, target] = connected();
  const std::size_t sent = target.fill(flood());
  target.close();
  const Endpoint::Rest rest = caller.receive_until_end();
  EXPECT_TRUE(rest.bytes == flood().substr(0, sent)) << rest.bytes.size() << " of " << sent;
  EXPECT_EQ(rest.error, 0);
}

TEST_P(TransportSuite, LastWordsArriveFromAPeerThatLeftBytesUnread) {
  auto [caller, target] = connected();
  ASSERT_TRUE(target.comes_to_rest({.read = true}));
  caller.send("never read");
  target.send("goodbye");
  caller.wait({.read = true});
  target.close();
  EXPECT_EQ(caller.receive_until_end().bytes, "goodbye");
}

TEST_P(TransportSuite, AHangUpIsNoticedOnceAndRaisesNoSignal) {
  const SigpipeTrap trap;
  auto [caller, target] = connected();
  EXPECT_FALSE(caller->peer_gone());
  target.close();
  EXPECT_NE(caller.send_until_end().error, 0);
  EXPECT_TRUE(caller->peer_gone());
  EXPECT_EQ(caller.receive_until_end().bytes, "");

  // From here on each answer is at once the same, and an owner that wants nothing is left alone.
  std::string nothing;
  EXPECT_TRUE(caller.read_some(nothing, 1).ended);
  EXPECT_TRUE(caller->write(bytes_of("x")).ended);
  caller->shutdown_write();
  EXPECT_TRUE(caller.comes_to_rest({}));
}

TEST_P(TransportSuite, AHangUpAfterAHalfCloseFreesABlockedWriter) {
  auto [caller, target] = connected();
  caller->shutdown_write();
  EXPECT_EQ(target.receive_until_end().error, 0);
  target.fill(flood());
  caller.close();
  EXPECT_NE(target.send_until_end().error, 0);
}

/// One end here, and the other in a child that runs `behaviour` until it is killed.
class DoomedPeer {
 public:
  DoomedPeer(const Family& family, const std::function<Door()>& listen, bool is_target,
             const std::function<void(Endpoint&)>& behaviour) {
    const auto behave = [&](Endpoint end) {
      end.establish().value();
      behaviour(end);
      Child::linger();
    };
    if (is_target) {
      child_.emplace([&](Child& self) {
        Door door = listen();
        self.tell(door->address());
        behave(door.accept());
      });
      survivor_.emplace(family.dial(child_->hear()).value());
      survivor_->establish().value();
      return;
    }
    Door door = listen();
    child_.emplace(
        [&](Child& /*self*/) { behave(Endpoint(family.dial(door->address()).value())); });
    survivor_.emplace(door.accept());
    survivor_->establish().value();
  }

  Endpoint& survivor() { return *survivor_; }
  void kill() { child_->kill(); }

 private:
  std::optional<Child> child_;
  std::optional<Endpoint> survivor_;
};

// Each of these ends by listening once more, which must sweep up after the dead.

TEST_P(TransportSuite, KillingAnIdlePeerEndsAnEmptyOrAFullChannel) {
  if (!crosses_processes()) GTEST_SKIP() << "both ends die together";
  const SigpipeTrap trap;
  for (const bool is_target : {false, true}) {
    for (const bool full : {false, true}) {
      DoomedPeer peer(
          family(), [this] { return listen(); }, is_target, [](Endpoint& end) { end.send("!"); });
      Endpoint& survivor = peer.survivor();
      ASSERT_EQ(survivor.receive(1), "!");
      if (full) survivor.fill(flood());
      peer.kill();
      if (full) {
        EXPECT_NE(survivor.send_until_end().error, 0);
      }
      EXPECT_EQ(survivor.receive_until_end().bytes, "");
    }
  }
  std::ignore = listen();
}

TEST_P(TransportSuite, KillingAWriterAtAnyMomentLeavesAWholePrefix) {
  if (!crosses_processes()) GTEST_SKIP() << "both ends die together";
  const std::string_view bytes = flood();
  std::minstd_rand random(1);
  for (int round = 0; round < 16; ++round) {
    const std::size_t piece = 1 + random() % 5000;
    DoomedPeer peer(
        family(), [this] { return listen(); }, round % 2 == 0,
        [&](Endpoint& end) {
          for (std::size_t at = 0; at < bytes.size(); at += piece)
            end.send(bytes.substr(at, piece));
        });
    std::string got = peer.survivor().receive(random() % (std::size_t{8} << round));
    peer.kill();
    got += peer.survivor().receive_until_end().bytes;
    EXPECT_TRUE(bytes.starts_with(got)) << "round " << round;
  }
  std::ignore = listen();
}

TEST_P(TransportSuite, KillingAReaderAtAnyMomentEndsTheWriter) {
  if (!crosses_processes()) GTEST_SKIP() << "both ends die together";
  const SigpipeTrap trap;
  std::minstd_rand random(1);
  for (int round = 0; round < 16; ++round) {
    DoomedPeer peer(
        family(), [this] { return listen(); }, round % 2 == 0,
        [](Endpoint& end) { end.receive_until_end(); });
    peer.survivor().send(flood().substr(0, random() % (std::size_t{32} << round)));
    peer.kill();
    EXPECT_NE(peer.survivor().send_until_end().error, 0) << "round " << round;
  }
  std::ignore = listen();
}

TEST_P(TransportSuite, KillingATargetBeforeItAcceptsEndsTheCaller) {
  if (!crosses_processes()) GTEST_SKIP() << "both ends die together";
  Child target([this](Child& self) {
    const Door door = listen();
    self.tell(door->address());
    Child::linger();
  });
  const std::string address = target.hear();
  Endpoint caller(family().dial(address).value());
  const bool established = caller->establish().value();
  target.kill();
  if (established || caller.establish()) {
    EXPECT_EQ(caller.receive_until_end().bytes, "");
  }
  EXPECT_FALSE(call(family(), address));
  std::ignore = listen();
}

}  // namespace
}  // namespace xipc::transport_test
