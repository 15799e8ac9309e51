#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tools/pair/receiver.hh"

namespace xipc::pair {

/// The values of -s and -m are XORP's.
enum class Style : std::uint8_t { no_arguments, list, large };
enum class Pacing : std::uint8_t { pipelined, one_at_a_time, one_then_pipelined, single_call };

struct SenderPlan {
  std::uint64_t calls = 10000;
  unsigned atoms = 1;
  Style style = Style::list;
  Pacing pacing = Pacing::pipelined;
  unsigned runs = 20;
  std::uint64_t window = 40;
  /// XORP_PF, if it is set. It binds only the receiver, which surprises people.
  std::string expected_families{};
};

/// Makes the runs of a plan, checking every reply and printing each run's rate.
class Sender {
 public:
  /// `finished` runs once: after the last run, or at the first failure.
  Sender(Router& router, std::string_view target, const SenderPlan& plan,
         std::function<void(const Result<void>&)> finished);

  void start_run();

 private:
  void fill_window();
  void send_one();
  void handle_reply(const Result<void>& reply);
  void end_run();
  void check_family(const std::string& family);
  bool check(const Result<void>& result);

  test_xrls::Client receiver_;
  SenderPlan plan_;
  std::function<void(const Result<void>&)> finished_;

  Args list_members_;
  std::string text_;
  std::vector<std::uint8_t> binary_;
  test_xrls::AddXrl9Args large_;

  std::string last_family_;
  unsigned runs_done_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t window_ = 0;
  bool failed_ = false;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace xipc::pair
