#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "xrl/test_xrls_xif.hh"

namespace xipc::pair {

namespace test_xrls = xif::test_xrls_v0_1;

inline constexpr std::string_view receiver_class = "test_xrl_receiver";

/// Prints "<verb> N XRLs; delta_time = S secs; speed = V XRLs/s<suffix>" at once, so that nothing
/// is lost if the process is killed.
void print_run(std::string_view verb, std::uint64_t calls, std::chrono::duration<double> time,
               std::string_view suffix = {});

/// Counts the calls between start_transmission and end_transmission, and prints their rate.
class Receiver final : public test_xrls::Target {
 public:
  using Target::Target;

 private:
  Result<void> start_transmission() override;
  Result<void> end_transmission() override;

  Result<void> add_xrl0() override { return count(); }
  Result<void> add_xrl1(const test_xrls::AddXrl1Args& /*args*/) override { return count(); }
  Result<void> add_xrl2(const test_xrls::AddXrl2Args& /*args*/) override { return count(); }
  Result<void> add_xrl9(const test_xrls::AddXrl9Args& /*args*/) override { return count(); }
  Result<void> add_xrlx(const test_xrls::AddXrlxArgs& /*args*/) override { return count(); }

  Result<void> count() {
    ++calls_;
    return {};
  }

  std::uint64_t calls_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace xipc::pair
