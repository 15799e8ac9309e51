#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "tools/call_xrl/call_file.hh"
#include "tools/call_xrl/options.hh"

namespace xipc::tools {

/// All that call_xrl prints while it runs: replies, failures, warnings and progress.
class Report {
 public:
  explicit Report(const CallXrlOptions& options);
  Report(const Report&) = delete;
  Report& operator=(const Report&) = delete;
  ~Report() { hide_progress(); }

  /// For progress, when the number of calls is known.
  void expect(std::size_t calls) { expected_ = calls; }

  void reply(const Call& call, const Result<Args>& result);
  void warning(const std::string& message);

  /// Returns the exit status, which the first failure decides.
  int finish();

 private:
  void failure(const Call& call, const Error& error);
  void print(const std::string& text);
  void show_progress();
  void hide_progress() noexcept;

  bool prints_json_;
  bool keeps_going_;
  bool wants_progress_;
  bool is_output_a_terminal_;
  bool is_progress_shown_ = false;
  std::chrono::steady_clock::time_point next_progress_{};
  std::size_t expected_ = 0;
  std::size_t replies_ = 0;
  std::size_t replies_after_failure_ = 0;
  std::size_t failures_ = 0;
  std::size_t warnings_ = 0;
  int status_ = exit_status::success;
};

}  // namespace xipc::tools
