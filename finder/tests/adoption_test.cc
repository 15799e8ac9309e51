#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/socket.h>

#include "finder/server.hh"
#include "libxipc/testbed.hh"
#include "libxipc/transports/tcp.hh"

namespace xipc::finder {
namespace {

TEST(Adoption, AFinderWithNoAddressServesAConnectionThatTheProgramAccepted) {
  Testbed bed;
  bed.stop_finder();
  Server server(bed.io(), {.addresses = {}});
  const auto listener = listen_tcp({.host = "127.0.0.1"}).value();
  RouterOptions options = bed.options();
  options.finder.assign(listener->address());
  Router router(bed.io(), "client", options);

  int socket = -1;
  ASSERT_TRUE(bed.run_until([&] {
    socket = ::accept(listener->descriptor(), nullptr, nullptr);
    return socket >= 0;
  }));
  ASSERT_TRUE(server.adopt(socket));
  EXPECT_EQ(::fcntl(socket, F_GETFD), FD_CLOEXEC);
  bed.await_ready(router);
  EXPECT_EQ(router.finder_state(), FinderState::ready);
}

TEST(Adoption, AnythingButATcpConnectionIsRefusedAndClosed) {
  const Testbed bed;
  Server server(bed.io(), {.addresses = {}});
  std::array<int, 2> ends{};
  ASSERT_EQ(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const Descriptor other(ends[1]);
  EXPECT_EQ(server.adopt(ends[0]).error().note, "cannot take the connection over: it is not TCP");
  EXPECT_EQ(::fcntl(ends[0], F_GETFD), -1);
}

}  // namespace
}  // namespace xipc::finder
