#pragma once

// The suite that defines what a transport is. It runs on every family and on the example plugin,
// or only on the plugin that XIPC_TEST_PLUGIN names.

#include <gtest/gtest.h>

#include <optional>

#include "libxipc/tests/transports/endpoint.hh"
#include "libxipc/tests/transports/surroundings.hh"

namespace xipc::transport_test {

struct Subject {
  std::string label;
  std::string family;
  std::string host = "127.0.0.1";
};

inline void PrintTo(const Subject& subject, std::ostream* out) { *out << subject.label; }

/// After each test, it checks that no file, descriptor or mapping is left behind.
class TransportSuite : public testing::TestWithParam<Subject> {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] const Family& family() const { return *family_; }
  [[nodiscard]] Door listen() const;
  [[nodiscard]] bool crosses_processes() const { return GetParam().family != "inproc"; }

  /// Over a listener of its own, which is gone by the time this returns.
  [[nodiscard]] Connection connected() const;

  /// More than any transport holds for a peer that is not reading.
  static const std::string& flood();

  Folder folder_;
  std::set<int> descriptors_before_;

 private:
  std::shared_ptr<const Family> family_;
  std::vector<std::string> mappings_before_;
};

}  // namespace xipc::transport_test
