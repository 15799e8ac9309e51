#include <gtest/gtest.h>
#include <sys/eventfd.h>

#include <boost/asio/io_context.hpp>
#include <filesystem>
#include <fstream>

#include "libxipc/engine/target_session.hh"
#include "libxipc/io/descriptor.hh"
#include "libxipc/io/pump.hh"
#include "libxipc/tests/support/world.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;

bool is_in_epoll(int descriptor) {
  for (const auto& file : std::filesystem::directory_iterator("/proc/self/fdinfo")) {
    std::ifstream info(file.path());
    for (std::string word, last; info >> word; last = word) {
      if (last == "tfd:" && word == std::to_string(descriptor)) return true;
    }
  }
  return false;
}

/// Each count that is added to its descriptor can be read as one keepalive.
class CountingChannel final : public Channel {
 public:
  void add(std::uint64_t count) const { ::eventfd_write(counter_.get(), count); }

  Transfer read(std::span<std::uint8_t> into) override {
    if (left_ == 0 && ::eventfd_read(counter_.get(), &left_) != 0) return {};
    if (--left_ == 0) was_watched_at_end.push_back(is_in_epoll(counter_.get()));
    FrameHeader{.type = FrameType::keepalive}.store(into.data());
    return {.bytes = FrameHeader::size};
  }
  Transfer write(Bytes bytes) override { return {.bytes = bytes.size()}; }
  void shutdown_write() override {}
  bool peer_gone() override { return false; }

  SleepPlan prepare_to_sleep(Interest /*interest*/) override {
    SleepPlan plan{.ready = left_ != 0};
    plan.wait_readable(counter_.get());
    sleeps += plan.ready ? 0 : 1;
    return plan;
  }

  int sleeps = 0;
  /// For each add(), when the last of it was read.
  std::vector<bool> was_watched_at_end;

 private:
  Descriptor counter_{::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};
  eventfd_t left_ = 0;
};

TEST(Pump, LeavesEpollOnlyWhileItIsBusyForLong) {
  World world;
  const EventLoop loop(world.io());
  Ticker ticker(loop, 1h, [] {});
  const auto context = std::make_shared<SessionContext>(Limits{}, Logger("test", {}), nullptr);
  auto owned = std::make_unique<CountingChannel>();
  CountingChannel& channel = *owned;
  const auto session = std::make_shared<TargetSession>(context, std::move(owned), "counting",
                                                       std::make_shared<Dispatcher>(context));
  const auto pump = std::make_shared<Pump>(loop, ticker, session, Duration{}, [] {});
  pump->start();
  ASSERT_TRUE(world.run_until([&] { return channel.sleeps != 0; }));

  for (const std::uint64_t turns : {40, 40, 1000, 1, 1000}) {
    const std::size_t before = channel.was_watched_at_end.size();
    channel.add(turns);
    ASSERT_TRUE(world.run_until([&] { return channel.was_watched_at_end.size() > before; }));
  }
  EXPECT_EQ(channel.was_watched_at_end, (std::vector{true, true, false, true, false}));
  pump->stop();
}

TEST(DescriptorWatch, FiresOnlyWhenReadyThoughItWasDisarmedAndArmedAtOnce) {
  World world;
  const EventLoop loop(world.io());
  const Descriptor counter(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC));
  int fired = 0;
  DescriptorWatch watch(loop, counter.get(), [&fired] { ++fired; });
  watch.arm(false);
  watch.disarm();
  watch.arm(false);
  world.io().poll();
  EXPECT_EQ(fired, 0);

  ::eventfd_write(counter.get(), 1);
  ASSERT_TRUE(world.run_until([&] { return fired == 1; }));
  watch.arm(false);
  watch.disarm();
  world.io().poll();
  EXPECT_EQ(fired, 1);
}

}  // namespace
}  // namespace xipc::test
