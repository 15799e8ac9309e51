#include "report.hh"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "libxipc/base/error.hh"

namespace route_feed {

Report::Report(const Options& options)
    : file_(options.file == "-" ? "<stdin>" : options.file),
      waits_for_reader_(options.check_only),
      on_terminal_(::isatty(STDERR_FILENO) == 1) {}

void Report::result(std::string_view message) {
  count_hidden_lines();
  erase_progress();
  last_note_.clear();
  output_.write(fmt::format("{}\n", message));
}

void Report::note(std::string_view message) {
  if (message == last_note_) return;
  last_note_ = message;
  erase_progress();
  write_error(fmt::format("route_feed: {}\n", xipc::printable(message)));
}

void Report::failure(std::string_view message) {
  erase_progress();
  write_error(fmt::format("route_feed: {}\n", message));
}

void Report::bad_line(std::size_t line, std::string_view reason) {
  if (++bad_lines_ > most_bad_lines) return;
  erase_progress();
  write_error(fmt::format("{}:{}: {}\n", file_, line, xipc::printable(reason)));
}

void Report::count_hidden_lines() {
  const std::size_t count = std::exchange(bad_lines_, 0);
  if (count > most_bad_lines) note(fmt::format("bad lines not shown: {}", count - most_bad_lines));
}

void Report::progress(std::size_t done, std::size_t total) {
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_progress_) return;
  next_progress_ = now + std::chrono::milliseconds(100);
  progress_shown_ = true;
  write_error(fmt::format("\rAdding routes: {} of {} ({}%)", done, total, 100 * done / total));
}

void Report::erase_progress() {
  if (progress_shown_) write_error("\r\x1b[K");
  progress_shown_ = false;
}

void Report::write_error(std::string_view text) {
  if (waits_for_reader_) {
    std::cerr << text;
  } else {
    errors_.write(text);
  }
}

}  // namespace route_feed
