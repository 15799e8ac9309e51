// Limits::waits_for_local_peers, for each way in which a peer can be silent.

#include <gtest/gtest.h>

#include "libxipc/tests/engine/fake_network.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;

struct Silence {
  const char* name;
  /// Starts a session whose peer says no more.
  Session& (*begin)(FakeNetwork&);
};

void PrintTo(const Silence& silence, std::ostream* out) { *out << silence.name; }

const std::array<Silence, 7> silences{{
    {"NoHandshake",
     [](FakeNetwork& net) -> Session& {
       net.wire.established = false;
       return net.caller();
     }},
    {"NoReply",
     [](FakeNetwork& net) -> Session& {
       net.call(FakeNetwork::echo_xrl);
       return net.caller();
     }},
    {"NoFirstCall", [](FakeNetwork& net) -> Session& { return net.target(); }},
    {"NoFurtherCall",
     [](FakeNetwork& net) -> Session& {
       net.wire.to_target.bytes = request(1, std::string(FakeNetwork::echo_xrl));
       return net.target();
     }},
    {"HalfAFrame",
     [](FakeNetwork& net) -> Session& {
       net.wire.to_target.bytes = request(1, std::string(FakeNetwork::echo_xrl)).substr(0, 30);
       return net.target();
     }},
    {"NoWordFromTheFinder", [](FakeNetwork& net) -> Session& { return net.client(); }},
    {"NoWordFromAClient", [](FakeNetwork& net) -> Session& { return net.finder(); }},
}};

class SilentPeer : public testing::TestWithParam<Silence> {
 protected:
  SilentPeer() {
    is_patient = true;
    net.limits.waits_for_local_peers = [] { return is_patient; };
  }

  static inline bool is_patient = true;
  FakeNetwork net;
};

INSTANTIATE_TEST_SUITE_P(Patience, SilentPeer, testing::ValuesIn(silences),
                         [](const auto& about) { return about.param.name; });

TEST_P(SilentPeer, OnThisHostIsWaitedForUntilPatienceEnds) {
  net.wire.local = true;
  const Session& session = GetParam().begin(net);
  net.pass(1h);
  EXPECT_FALSE(session.is_closed());
  EXPECT_EQ(net.logged("it is waited for"), 1);

  is_patient = false;
  net.pass(1s);
  EXPECT_TRUE(session.is_closed());
}

TEST_P(SilentPeer, OnAnotherHostIsGivenUp) {
  const Session& session = GetParam().begin(net);
  net.pass(5min);
  EXPECT_TRUE(session.is_closed());
  EXPECT_EQ(net.logged("it is waited for"), 0);
}

TEST(Patience, ACallEndsWellAfterAnySilenceAndTheNextSilenceIsLoggedAgain) {
  FakeNetwork net;
  net.wire.local = true;
  net.limits.waits_for_local_peers = [] { return true; };
  net.call(FakeNetwork::echo_xrl, numbered(7));
  net.pass(1h);
  ASSERT_TRUE(net.caller().is_overdue());

  net.target();
  net.settle();
  EXPECT_EQ(net.results.at(0).value(), numbered(7));
  EXPECT_FALSE(net.caller().is_overdue());

  net.wire.to_target.may_read = 0;
  net.pass(1min);
  EXPECT_EQ(net.logged("does not answer keepalives"), 2);
}

}  // namespace
}  // namespace xipc::test
