// The two ways in which the adapter saves on XORP's select().

#include <gtest/gtest.h>
#include <sys/eventfd.h>

#include "adapter/bridge/busy_descriptors.hh"
#include "adapter/bridge/reply_poll.hh"
#include "libxipc/io/descriptor.hh"

namespace xipc::adapter {
namespace {

using namespace std::chrono_literals;

class Looks : public testing::Test {
 protected:
  static fd_set set_of(std::initializer_list<int> descriptors) {
    fd_set set{};
    for (const int descriptor : descriptors) FD_SET(descriptor, &set);
    return set;
  }

  void select_often() {
    for (int i = 0; i < 3; ++i) busy.note_select(set_of({stream.get()}), FD_SETSIZE - 1);
  }

  int look() { return busy.look(watched, found); }

  Descriptor guest{::eventfd(0, EFD_CLOEXEC)};
  Descriptor stream{::eventfd(1, EFD_CLOEXEC)};
  BusyDescriptors busy{guest.get()};
  fd_set watched = set_of({guest.get(), stream.get()});
  fd_set found{};
};

TEST_F(Looks, DoNotFollowALoneMessage) {
  busy.note_select(set_of({stream.get()}), FD_SETSIZE - 1);
  EXPECT_EQ(look(), 0);
}

TEST_F(Looks, StandInForOnlySoManySelects) {
  select_often();
  for (int i = 0; i < BusyDescriptors::most_looks; ++i) {
    ASSERT_EQ(look(), 1);
    EXPECT_TRUE(FD_ISSET(stream.get(), &found));
  }
  EXPECT_EQ(look(), 0);
}

TEST_F(Looks, SeeTheGuestButEndWhenTheHostHasNoEvent) {
  select_often();
  ::eventfd_write(guest.get(), 1);
  EXPECT_EQ(look(), 2);
  eventfd_t count = 0;
  ::eventfd_read(stream.get(), &count);
  EXPECT_EQ(look(), 0);
}

TEST_F(Looks, LeaveOutADescriptorThatIsNoLongerWatched) {
  select_often();
  watched = set_of({guest.get()});
  EXPECT_EQ(look(), 0);
}

class ReplyPolls : public testing::Test {
 protected:
  bool polls_after(std::chrono::nanoseconds pause) {
    now += pause;
    poll.note_calls(now);
    return poll.is_on(now);
  }

  ReplyPoll poll;
  ReplyPoll::Time now = ReplyPoll::Time() + 1h;
};

TEST_F(ReplyPolls, EndWithTheReplyOrAfterAMoment) {
  ASSERT_TRUE(polls_after(1s));
  EXPECT_FALSE(poll.is_on(now + ReplyPoll::longest_poll));
  poll.note_input();
  EXPECT_FALSE(poll.is_on(now));
}

TEST_F(ReplyPolls, AreOnlyForTheFirstCallsAfterAQuietSpell) {
  int polls = 0;
  for (int i = 0; i < 100; ++i) polls += polls_after(1ms) ? 1 : 0;
  EXPECT_EQ(polls, ReplyPoll::most_polls);
  EXPECT_TRUE(polls_after(ReplyPoll::quiet_spell));
}

TEST_F(ReplyPolls, AreLeftOffWhileOthersWantTheCore) {
  poll.note_giving_way(now, now + 100us);
  EXPECT_TRUE(polls_after(1s));
  poll.note_giving_way(now, now + 3ms);
  EXPECT_FALSE(polls_after(1s));
  EXPECT_TRUE(polls_after(ReplyPoll::time_off));
}

}  // namespace
}  // namespace xipc::adapter
