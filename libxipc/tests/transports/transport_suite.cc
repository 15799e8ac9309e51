#include "libxipc/tests/transports/transport_suite.hh"

#include <algorithm>

#include "libxipc/transports/tcp.hh"
#include "libxipc/transports/tls_stream.hh"

namespace xipc::transport_test {
namespace {

std::vector<Subject> subjects() {
  if (const char* plugin = ::secure_getenv("XIPC_TEST_PLUGIN")) return {{"plugin", plugin}};
  return {{"unix", "unix"},           {"tcp4", "stcp"}, {"tcp6", "stcp", "::1"},
          {"pipe", "pipe"},           {"shm", "shm"},   {"inproc", "inproc"},
          {"seqpacket", "seqpacket"}, {"tls4", "tls"},  {"tls6", "tls", "::1"}};
}

}  // namespace

void TransportSuite::SetUp() {
  descriptors_before_ = open_descriptors();
  mappings_before_ = shared_mappings();
  if (GetParam().host == "::1" && !listen_tcp({.host = "::1"})) GTEST_SKIP() << "IPv6 is off";
  if (GetParam().family == "tls" && !TlsStream::prepare()) GTEST_SKIP() << "there is no OpenSSL";
  family_ = family_named(GetParam().family);
  ASSERT_NE(family_, nullptr);
  // A plugin may keep what it opens while it is being loaded.
  descriptors_before_ = open_descriptors();
  mappings_before_ = shared_mappings();
}

void TransportSuite::TearDown() {
  EXPECT_EQ(folder_.files(), std::set<std::string>());
  EXPECT_EQ(open_descriptors(), descriptors_before_);
  EXPECT_EQ(shared_mappings(), mappings_before_);
}

Door TransportSuite::listen() const {
  ListenOptions options = folder_.options();
  options.host = GetParam().host;
  return Door(family_->listen(options).value());
}

Connection TransportSuite::connected() const {
  Door door = listen();
  return connect(*family_, door);
}

const std::string& TransportSuite::flood() {
  static const std::string bytes = pattern(std::size_t{16} << 20);
  return bytes;
}

INSTANTIATE_TEST_SUITE_P(, TransportSuite, testing::ValuesIn(subjects()),
                         [](const auto& subject) { return subject.param.label; });

}  // namespace xipc::transport_test
