// Output has a buffer of its own, since stdio loses text when a descriptor is non-blocking, as one
// that is shared with another program may be.

#include "tools/common/output.hh"

#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <system_error>

#include "libxipc/base/error.hh"
#include "libxipc/base/standard_error.hh"

namespace xipc::tools {
namespace {

constexpr std::size_t buffer_size = 4096;

/// Returns an errno value, or 0.
int write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      pollfd reader{.fd = descriptor, .events = POLLOUT, .revents = 0};
      ::poll(&reader, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

class StandardOutput {
 public:
  StandardOutput() = default;
  StandardOutput(const StandardOutput&) = delete;
  StandardOutput& operator=(const StandardOutput&) = delete;
  ~StandardOutput() { flush(); }

  void write(std::string_view text) {
    waiting_ += text;
    if (may_wait && (is_terminal_ || waiting_.size() >= buffer_size)) flush();
  }

  void flush() {
    if (error_ != 0 || waiting_.empty()) return;
    const Written written = may_wait ? Written{waiting_.size(), write_all(STDOUT_FILENO, waiting_)}
                                     : write_until_stalled(STDOUT_FILENO, waiting_, false);
    waiting_.erase(0, written.bytes);
    error_ = written.error;
  }

  [[nodiscard]] std::size_t unwritten() const { return waiting_.size(); }

  [[noreturn]] void fail(int error) {
    error_ = error;
    throw std::system_error(error_, std::generic_category(), "cannot write the output");
  }

  void check() {
    if (error_ != 0) fail(error_);
  }

  bool may_wait = true;

 private:
  std::string waiting_;
  bool is_terminal_ = ::isatty(STDOUT_FILENO) != 0;
  int error_ = 0;
};

StandardOutput& standard_output() {
  static StandardOutput output;
  return output;
}

}  // namespace

void write_output(std::string_view text) {
  standard_output().write(text);
  standard_output().check();
}

void flush_output() {
  standard_output().flush();
  standard_output().check();
}

void never_wait_for_readers(bool is_set) { standard_output().may_wait = !is_set; }

std::size_t unwritten_output() { return standard_output().unwritten(); }

void fail_output(int error) { standard_output().fail(error); }

void complain(std::string_view program, std::string_view message) {
  StandardOutput& output = standard_output();
  output.flush();
  // The two may well share the reader that has just stalled.
  if (output.may_wait && output.unwritten() == 0) {
    write_all(STDERR_FILENO, fmt::format("{}: {}\n", program, printable(message)));
  } else {
    log_to_standard_error(program, printable(message));
  }
}

}  // namespace xipc::tools
