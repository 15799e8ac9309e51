#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <string_view>

#include "libxipc/base/standard_error.hh"

namespace xipc::tools {

/// Standard output or error, for a daemon that must go on serving while nobody reads it. One line
/// waits a moment for a stalled reader, and the rest are dropped at once. When text gets through
/// again, standard error says how many lines were lost.
class LossyOutput {
 public:
  /// `program` must outlive this.
  LossyOutput(std::string_view program, int descriptor)
      : program_(program), descriptor_(descriptor) {}

  void write(std::string_view text) {
    is_stalled_ = !write_unless_stalled(descriptor_, text, !is_stalled_);
    if (is_stalled_) {
      lost_lines_ += static_cast<std::size_t>(std::ranges::count(text, '\n'));
    } else if (lost_lines_ > 0 && text.ends_with('\n') && report_loss()) {
      lost_lines_ = 0;
    }
  }

 private:
  [[nodiscard]] bool report_loss() const {
    const char* stream = descriptor_ == STDOUT_FILENO ? "output" : "error";
    return write_unless_stalled(
        STDERR_FILENO,
        fmt::format("{}: warning: standard {} was not being read; lines lost: {}\n", program_,
                    stream, lost_lines_),
        false);
  }

  std::string_view program_;
  int descriptor_;
  bool is_stalled_ = false;
  std::size_t lost_lines_ = 0;
};

}  // namespace xipc::tools
