#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "interfaces/test_xrls_xif.hh"

namespace xipc::pair {

namespace test_xrls = xif::test_xrls_v0_1;

inline constexpr std::string_view receiver_class = "test_xrl_receiver";

/// The line "<verb> N XRLs; delta_time = S secs; speed = V XRLs/s<suffix>".
std::string describe_run(std::string_view verb, std::uint64_t calls,
                         std::chrono::duration<double> time, std::string_view suffix = {});

/// Leaves nothing in a buffer, to be lost if the process is killed. It waits for a slow reader.
void print_at_once(std::string_view text);

/// Counts the calls between start_transmission and end_transmission, and prints their rate.
class Receiver final : public test_xrls::Target {
 public:
  Receiver(MethodHost& host, std::function<void(std::string_view)> print)
      : Target(host), print_(std::move(print)) {}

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

  std::function<void(std::string_view)> print_;
  std::uint64_t calls_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace xipc::pair
