#include "tools/xrl/metrics/screen.hh"

#include <sys/ioctl.h>
#include <unistd.h>

#include "libxipc/base/environment.hh"
#include "libxipc/base/standard_error.hh"
#include "tools/common/output.hh"

namespace xipc::tools {
namespace {

constexpr const char* enter_and_hide_cursor = "\x1b[?1049h\x1b[?25l";
constexpr const char* show_cursor_and_leave = "\x1b[?25h\x1b[?1049l";
constexpr const char* go_home = "\x1b[H";
constexpr const char* clear_line = "\x1b[2K";
constexpr Screen::Size usual_size{80, 24};

}  // namespace

bool Screen::is_available() {
  return ::isatty(STDOUT_FILENO) == 1 && environment_text("TERM").value_or("dumb") != "dumb";
}

Screen::Screen() {
  write_output(enter_and_hide_cursor);
  flush_output();
  termios mode{};
  if (::tcgetpgrp(STDIN_FILENO) != ::getpgrp() || ::tcgetattr(STDIN_FILENO, &mode) != 0) return;
  saved_mode_ = mode;
  mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  mode.c_cc[VMIN] = mode.c_cc[VTIME] = 0;
  // These two keys would leave the shell with the terminal in this state.
  mode.c_cc[VSUSP] = mode.c_cc[VQUIT] = _POSIX_VDISABLE;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

Screen::~Screen() {
  if (saved_mode_) ::tcsetattr(STDIN_FILENO, TCSANOW, &*saved_mode_);
  write_unless_stalled(STDOUT_FILENO, show_cursor_and_leave, true);
}

Screen::Size Screen::size() {
  winsize window{};
  const bool is_known =
      ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0 && window.ws_row > 0;
  return is_known ? Size{window.ws_col, window.ws_row} : usual_size;
}

void Screen::draw(const std::vector<std::string>& lines) {
  const auto [columns, rows] = size();
  std::string frame = go_home;
  for (std::size_t row = 0; row < rows; ++row) {
    if (row > 0) frame += '\n';
    frame += clear_line;
    if (row < lines.size()) frame += lines[row].substr(0, columns);
  }
  write_output(frame);
}

bool Screen::was_quit_pressed() const {
  for (char key = 0; saved_mode_ && ::read(STDIN_FILENO, &key, 1) == 1;) {
    if (key == 'q' || key == 'Q') return true;
  }
  return false;
}

}  // namespace xipc::tools
