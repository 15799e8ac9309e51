// How a transport listens and connects.

#include <fcntl.h>

#include "libxipc/tests/transports/transport_suite.hh"

namespace xipc::transport_test {
namespace {

TEST_P(TransportSuite, EachListenerHasItsOwnAddressThatAnXrlCanCarry) {
  const Door first = listen();
  const Door second = listen();
  EXPECT_NE(first->address(), second->address());
  EXPECT_EQ(first->address().find_first_of("/?,+% \t\n"), std::string::npos);
  EXPECT_TRUE(family().can_reach(first->address()));
}

TEST_P(TransportSuite, AListenerWakesItsOwnerOnlyForACaller) {
  Door door = listen();
  EXPECT_EQ(door->accept().value(), nullptr);
  EXPECT_FALSE(door.sleep(Milliseconds(0)));
  const Endpoint caller(family().dial(door->address()).value());
  ASSERT_TRUE(caller->establish());
  ASSERT_TRUE(door.sleep(patience));
  const auto accepted = door->accept().value();
  EXPECT_NE(accepted, nullptr);
  EXPECT_EQ(door->accept().value(), nullptr);
}

TEST_P(TransportSuite, KeepsManyConnectionsApart) {
  Door door = listen();
  std::vector<Connection> connections;
  for (unsigned i = 0; i < 40; ++i) {
    connections.push_back(connect(family(), door));
    connections.back().caller.send(pattern(100, i));
  }
  for (unsigned i = 0; i < connections.size(); ++i) {
    EXPECT_EQ(connections[i].target.receive(100), pattern(100, i));
  }
}

TEST_P(TransportSuite, RefusesAnAddressWhoseListenerIsGone) {
  const std::string address = listen()->address();
  const auto caller = call(family(), address);
  ASSERT_FALSE(caller);
  EXPECT_EQ(caller.error().code, ErrorCode::transport_failed);
}

TEST_P(TransportSuite, RefusesAddressesThatMakeNoSense) {
  const std::string cut_short = listen()->address() + std::string(1, '\0') + "x";
  for (const std::string& address : {std::string(), std::string(5000, 'x'), cut_short}) {
    std::ignore = family().can_reach(address);
    EXPECT_FALSE(call(family(), address)) << excerpt(address);
  }
}

TEST_P(TransportSuite, ACallerThatIsNeverAcceptedHearsOfIt) {
  Door door = listen();
  Endpoint caller(family().dial(door->address()).value());
  const bool established = caller->establish().value();
  door.close();
  if (established || caller.establish()) {
    EXPECT_EQ(caller.receive_until_end().bytes, "");
  }
}

TEST_P(TransportSuite, ACallerThatGivesUpDoesNotPauseTheListener) {
  Door door = listen();
  ASSERT_TRUE(Endpoint(family().dial(door->address()).value())->establish());
  ASSERT_TRUE(door.sleep(patience));
  auto accepted = door->accept();
  ASSERT_TRUE(accepted) << accepted.error();
  if (!*accepted) return;
  Endpoint target(std::move(*accepted));
  if (target.establish()) {
    EXPECT_EQ(target.receive_until_end().bytes, "");
  }
}

TEST_P(TransportSuite, EveryDescriptorIsCloseOnExec) {
  Door door = listen();
  const Connection ends = connect(family(), door);
  for (const int descriptor : open_descriptors()) {
    if (descriptors_before_.contains(descriptor)) continue;
    EXPECT_EQ(::fcntl(descriptor, F_GETFD), FD_CLOEXEC) << "descriptor " << descriptor;
  }
}

TEST_P(TransportSuite, CredentialsAreThePeersOrAbsent) {
  const std::set<std::string> local{"unix", "pipe", "shm", "inproc", "seqpacket"};
  Door door = listen();
  const std::string address = door->address();
  const auto call_and_linger = [&](Child& /*self*/) {
    const auto caller = call(family(), address);
    Child::linger();
  };
  std::optional<Child> child;
  if (crosses_processes()) child.emplace(call_and_linger);
  Endpoint target = child ? door.accept() : connect(family(), door).target;
  ASSERT_TRUE(target.establish());

  const auto peer = target->credentials();
  ASSERT_TRUE(peer || !local.contains(GetParam().family));
  if (!peer) return;
  EXPECT_EQ(peer->uid, ::geteuid());
  EXPECT_EQ(peer->gid, ::getegid());
  EXPECT_EQ(peer->pid, child ? child->pid() : ::getpid());
}

}  // namespace
}  // namespace xipc::transport_test
