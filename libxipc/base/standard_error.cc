#include "libxipc/base/standard_error.hh"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <string>

namespace xipc {
namespace {

constexpr int patience_ms = 250;

/// Swallows a SIGPIPE that this thread raises, and leaves the program's handling of it as it is.
class BrokenPipeGuard {
 public:
  BrokenPipeGuard() {
    sigemptyset(&pipe_);
    sigaddset(&pipe_, SIGPIPE);
    ::pthread_sigmask(SIG_BLOCK, &pipe_, &usual_);
  }
  BrokenPipeGuard(const BrokenPipeGuard&) = delete;
  BrokenPipeGuard& operator=(const BrokenPipeGuard&) = delete;
  ~BrokenPipeGuard() { ::pthread_sigmask(SIG_SETMASK, &usual_, nullptr); }

  void swallow() const {
    const timespec at_once{};
    ::sigtimedwait(&pipe_, nullptr, &at_once);
  }

 private:
  sigset_t pipe_{};
  sigset_t usual_{};
};

/// A terminal polls as writable with room for one byte, so it needs O_NONBLOCK. Setting that on the
/// inherited descriptor would set it for the shell too. Negative for anything but a terminal.
int reopen_terminal(int descriptor) {
  std::array<char, PATH_MAX> path{};
  if (::ttyname_r(descriptor, path.data(), path.size()) != 0) return -1;
  return ::open(path.data(), O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/// A pipe that polls as writable takes PIPE_BUF bytes without blocking.
Written write_pieces(int descriptor, std::string_view text, int milliseconds) {
  const BrokenPipeGuard guard;
  pollfd log{.fd = descriptor, .events = POLLOUT, .revents = 0};
  Written written;
  while (written.bytes < text.size()) {
    const int ready = ::poll(&log, 1, milliseconds);
    if (ready < 0 && errno == EINTR) continue;
    if (ready <= 0) break;
    const std::string_view piece = text.substr(written.bytes, PIPE_BUF);
    const ssize_t taken = ::write(log.fd, piece.data(), piece.size());
    if (taken <= 0) {
      if (errno != EAGAIN && errno != EINTR) written.error = errno;
      if (written.error == EPIPE) guard.swallow();
      break;
    }
    written.bytes += static_cast<std::size_t>(taken);
  }
  return written;
}

}  // namespace

Written write_until_stalled(int descriptor, std::string_view text, bool may_wait) {
  const int terminal = reopen_terminal(descriptor);
  const Written written =
      write_pieces(terminal >= 0 ? terminal : descriptor, text, may_wait ? patience_ms : 0);
  if (terminal >= 0) ::close(terminal);
  return written;
}

void log_to_standard_error(std::string_view name, std::string_view line) {
  static std::atomic<std::size_t> dropped_lines = 0;
  const std::size_t dropped = dropped_lines.exchange(0);
  std::string text;
  if (dropped != 0) {
    text = fmt::format("{}: warning: the log was not being read; lines lost: {}\n", name, dropped);
  }
  text += fmt::format("{}: {}\n", name, line);
  if (!write_unless_stalled(::fileno(stderr), text, dropped == 0)) dropped_lines += dropped + 1;
}

}  // namespace xipc
