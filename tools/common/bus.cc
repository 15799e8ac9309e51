#include "tools/common/bus.hh"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>
#include <optional>

#include <poll.h>
#include <boost/asio/steady_timer.hpp>
#include "libxipc/io/signals.hh"
#include "tools/common/durations.hh"
#include "tools/common/output.hh"

namespace xipc::tools {
namespace {

Error interrupted() { return {ErrorCode::aborted, "interrupted"}; }

bool wait_for_output(short events, int milliseconds) {
  pollfd output{.fd = STDOUT_FILENO, .events = events, .revents = 0};
  return ::poll(&output, 1, milliseconds) > 0;
}

}  // namespace

struct Bus::Loop {
  boost::asio::io_context context{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{
      context.get_executor()};
  std::optional<boost::asio::signal_set> signals;
  boost::asio::steady_timer reader_timer{context};
  bool is_interrupted = false;

  void watch_reader() {
    reader_timer.expires_after(std::chrono::milliseconds(250));
    reader_timer.async_wait([this](const boost::system::error_code& cancelled) {
      if (cancelled) return;
      // With no events asked for, poll reports only a hang-up or an error.
      if (wait_for_output(0, 0)) fail_output(EPIPE);
      watch_reader();
    });
  }
};

Bus::Bus(std::string_view class_name, RouterOptions options)
    : loop_(std::make_unique<Loop>()), router_(loop_->context, class_name, std::move(options)) {}

Bus::~Bus() {
  if (loop_->signals) never_wait_for_readers(false);
}

Result<void> Bus::connect(Duration timeout) {
  const auto ready = std::make_shared<std::optional<Result<void>>>();
  router_.wait_until_ready([ready](const Result<void>& result) { *ready = result; });
  if (!run_until([&] { return ready->has_value() || is_interrupted(); }, timeout)) {
    return Error{ErrorCode::no_finder, "the finder did not answer in " + duration_text(timeout)};
  }
  const Result<void> result = ready->value_or(interrupted());
  // The name of the library's function would mean nothing to a user.
  return result ? result : Error{result.error().code, result.error().note};
}

Result<Args> Bus::call(const Xrl& xrl, Duration timeout) {
  return std::move(call_all({xrl}, timeout).front());
}

std::vector<Result<Args>> Bus::call_all(const std::vector<Xrl>& xrls, Duration timeout) {
  struct Replies {
    std::vector<Result<Args>> results;
    std::size_t missing;
  };
  const auto replies = std::make_shared<Replies>(
      Replies{std::vector<Result<Args>>(xrls.size(), interrupted()), xrls.size()});
  for (std::size_t index = 0; index < xrls.size(); ++index) {
    const auto store = [replies, index](Result<Args> result) {
      replies->results[index] = std::move(result);
      --replies->missing;
    };
    router_.call(xrls[index], store, {timeout});
  }
  run_until([&] { return replies->missing == 0 || is_interrupted(); });
  return replies->results;
}

bool Bus::run_until(const std::function<bool()>& is_done, Duration timeout) {
  const auto deadline = Clock::now() + timeout;
  while (!is_done()) {
    if (timeout == Duration::zero()) {
      loop_->context.run_one();
    } else if (loop_->context.run_one_until(deadline) == 0) {
      // If this process was the one held up, what it waits for may have come long ago.
      poll();
      return is_done();
    }
  }
  return true;
}

void Bus::poll() {
  // A connection that is never idle would keep io_context::poll() from returning.
  constexpr int most_handlers = 1000;
  for (int i = 0; i < most_handlers; ++i) {
    if (loop_->context.poll_one() == 0) break;
  }
}

void Bus::pause(Duration time) {
  if (time > Duration::zero()) run_until([this] { return is_interrupted(); }, time);
}

void Bus::catch_signals() {
  auto& signals = loop_->signals.emplace(loop_->context);
  add_unless_ignored(signals, {SIGINT, SIGTERM, SIGHUP});
  signals.async_wait([loop = loop_.get()](const boost::system::error_code& error, int /*signal*/) {
    if (!error) loop->is_interrupted = true;
  });
  never_wait_for_readers(true);
  loop_->watch_reader();
}

void Bus::drain_output() {
  constexpr int step_milliseconds = 10;
  constexpr int most_steps_at_the_end = 100;
  for (int idle_steps = 0; flush_output(), unwritten_output() != 0; poll()) {
    const bool has_moved = wait_for_output(POLLOUT, step_milliseconds);
    idle_steps = has_moved || !is_interrupted() ? 0 : idle_steps + 1;
    if (idle_steps == most_steps_at_the_end) fail_output(ETIMEDOUT);
  }
}

bool Bus::is_interrupted() const { return loop_->is_interrupted; }

}  // namespace xipc::tools
