#pragma once

#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include "libxipc/base/unique_function.hh"
#include "libxipc/engine/limits.hh"

namespace xipc {

/// Lets the writes of all connections out together, at most once in an interval. It is told the
/// time, and stands open until hold() is called.
class WriteGate {
 public:
  using Time = std::chrono::steady_clock::time_point;

  void hold(Duration interval) {
    if (!is_holding()) is_shut_ = true;
    interval_ = interval;
  }

  void release() {
    interval_.reset();
    open();
  }

  void shut_if_holding() { is_shut_ = is_holding(); }

  void open_now(Time now) {
    last_opening_ = now;
    open();
  }

  void open_if_due(Time now) {
    if (const auto due = next_opening(); due && *due <= now) open_now(now);
  }

  [[nodiscard]] bool is_holding() const { return interval_.has_value(); }
  [[nodiscard]] bool is_shut() const { return is_shut_; }

  /// Nothing while nobody waits.
  [[nodiscard]] std::optional<Time> next_opening() const {
    if (waiting_.empty()) return std::nullopt;
    return last_opening_ + *interval_;
  }

  /// Requires is_shut(). `on_open` runs once, and must not use the gate.
  void wait(UniqueFunction<void()> on_open) { waiting_.push_back(std::move(on_open)); }

 private:
  void open() {
    is_shut_ = false;
    for (auto& on_open : waiting_) on_open();
    waiting_.clear();
  }

  std::optional<Duration> interval_;
  Time last_opening_;
  bool is_shut_ = false;
  std::vector<UniqueFunction<void()>> waiting_;
};

}  // namespace xipc
