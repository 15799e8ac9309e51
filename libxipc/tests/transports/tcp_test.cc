#include "libxipc/transports/tcp.hh"

#include <gtest/gtest.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/ioctl.h>

#include <fstream>

#include "libxipc/tests/transports/endpoint.hh"
#include "libxipc/tests/transports/surroundings.hh"

namespace xipc::transport_test {
namespace {

/// Enters a network of its own, in which every outgoing connection comes from port 40000.
bool enter_network_with_one_port() {
  if (!enter_namespaces(CLONE_NEWNET)) return false;
  ifreq loopback{};
  std::string_view("lo").copy(std::data(loopback.ifr_name), IFNAMSIZ);
  loopback.ifr_flags = IFF_UP;
  return ::ioctl(open_stream_socket(AF_INET)->get(), SIOCSIFFLAGS, &loopback) == 0 &&
         std::ofstream("/proc/sys/net/ipv4/ip_local_port_range") << "40000 40000" << std::flush;
}

TEST(Tcp, ASocketThatConnectsToItselfIsRefusedAndFreesThePort) {
  const std::string outcome = in_child([]() -> std::string {
    if (!enter_network_with_one_port()) return "no namespace";
    const std::string dialled = failure_of(call(*make_tcp_family(), "127.0.0.1:40000"));
    return dialled + "; " + failure_of(listen_tcp({.host = "127.0.0.1", .port = 40000}));
  });
  if (outcome == "no namespace") GTEST_SKIP() << "network namespaces cannot be made here";
  EXPECT_EQ(outcome, "cannot connect to 127.0.0.1:40000: Connection refused; no failure");
}

TEST(Tcp, NeitherEndWaitsForNagle) {
  const auto family = make_tcp_family();
  Door door(family->listen({}).value());
  const Connection ends = connect(*family, door);
  for (const Endpoint* end : {&ends.caller, &ends.target}) {
    const int socket = (*end)->prepare_to_sleep({.read = true}).waits[0].descriptor;
    int no_delay = 0;
    socklen_t size = sizeof(no_delay);
    ASSERT_EQ(::getsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &no_delay, &size), 0);
    EXPECT_NE(no_delay, 0);
  }
}

}  // namespace
}  // namespace xipc::transport_test
