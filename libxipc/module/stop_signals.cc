#include "libxipc/module/stop_signals.hh"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <ctime>
#include <string_view>

#include "libxipc/io/signals.hh"

namespace xipc {
namespace {

constexpr std::array stop_signals{SIGTERM, SIGINT};

/// `timeout`, for one, signals both a process and its group. That is one request.
constexpr std::uint32_t echo_milliseconds = 100;

/// Asio's handler, which is the same for every signal. Null until a signal has been caught.
std::atomic<void (*)(int)> tell_asio = nullptr;
/// Odd once the first has come.
std::atomic<std::uint32_t> first_signal_time = 0;
/// Those that an earlier StopSignals caught, and left ignored.
std::array<bool, stop_signals.size()> was_caught{};

void take_signal(int signal) {
  timespec clock{};
  ::clock_gettime(CLOCK_MONOTONIC, &clock);
  const auto now = static_cast<std::uint32_t>((static_cast<std::uint64_t>(clock.tv_sec) * 1000) +
                                              (clock.tv_nsec / 1'000'000)) |
                   1U;
  std::uint32_t first = 0;
  if (!first_signal_time.compare_exchange_strong(first, now) && now - first > echo_milliseconds) {
    constexpr std::string_view message = "a second signal came, so the module ends at once\n";
    pollfd log{.fd = STDERR_FILENO, .events = POLLOUT, .revents = 0};
    if (::poll(&log, 1, 0) > 0) std::ignore = ::write(log.fd, message.data(), message.size());
    ::_exit(1);
  }
  tell_asio.load()(signal);
}

}  // namespace

StopSignals::StopSignals(boost::asio::io_context& context, UniqueFunction<void()> on_first)
    : signals_(context) {
  first_signal_time = 0;
  for (std::size_t i = 0; i < stop_signals.size(); ++i) {
    const int signal = stop_signals[i];
    was_caught[i] ? signals_.add(signal) : add_unless_ignored(signals_, {signal});
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN || action.sa_handler == take_signal) continue;
    was_caught[i] = true;
    tell_asio = std::exchange(action.sa_handler, take_signal);
    ::sigaction(signal, &action, nullptr);
  }
  signals_.async_wait([on_first = std::move(on_first)](const boost::system::error_code& cancelled,
                                                       int /*signal*/) mutable {
    if (!cancelled) on_first();
  });
}

/// Asio puts the default action back, so the signals are held off until it is replaced.
StopSignals::~StopSignals() {
  sigset_t held;
  sigset_t before;
  sigemptyset(&held);
  for (const int signal : stop_signals) sigaddset(&held, signal);
  ::pthread_sigmask(SIG_BLOCK, &held, &before);
  boost::system::error_code cannot_fail;
  std::ignore = signals_.clear(cannot_fail);
  for (const int signal : stop_signals) std::ignore = std::signal(signal, SIG_IGN);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace xipc
