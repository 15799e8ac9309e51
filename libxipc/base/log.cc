#include "libxipc/base/log.hh"

#include <fmt/format.h>

#include <algorithm>

#include "libxipc/base/error.hh"
#include "libxipc/base/standard_error.hh"

namespace xipc {
namespace {

constexpr Duration hush_time = std::chrono::seconds(10);

}  // namespace

Logger::Logger(std::string name, LogSink sink) : name_(std::move(name)), sink_(std::move(sink)) {}

void Logger::log(LogLevel level, std::string_view message) const {
  const std::string line = printable(message);
  if (sink_) {
    sink_(level, line);
    return;
  }
  log_to_standard_error(name_, level == LogLevel::warning ? "warning: " + line : line);
}

void Logger::warn(std::string_view topic, std::string_view message) {
  if (const auto hush = std::ranges::find(hushed_, topic, &Hush::topic); hush != hushed_.end()) {
    ++hush->skipped;
    return;
  }
  hushed_.push_back({topic, hush_time});
  log(LogLevel::warning, message);
}

void Logger::tick(Duration elapsed) {
  for (Hush& hush : hushed_) {
    hush.left -= elapsed;
    if (hush.left > Duration::zero() || hush.skipped == 0) continue;
    log(LogLevel::warning, fmt::format("{} more about {} not shown", hush.skipped, hush.topic));
    hush = {hush.topic, hush_time};
  }
  std::erase_if(hushed_, [](const Hush& hush) { return hush.left <= Duration::zero(); });
}

}  // namespace xipc
