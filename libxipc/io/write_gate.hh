#pragma once

// Held writes. A host loop that is busy may let the writes of all connections out together, at most
// once in an interval, so that each carries more. GuestLoop works the gate, and each Pump has a
// place at it. A session only hears whether it may write in this turn.

#include <chrono>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "libxipc/base/duration.hh"
#include "libxipc/base/unique_function.hh"

namespace xipc {

/// It is told the time, and stands open until hold() is called.
class WriteGate {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// One connection's.
  class Place {
   public:
    /// `on_open` must not use the gate.
    Place(WriteGate& gate, UniqueFunction<void()> on_open)
        : gate_(gate), on_open_(std::move(on_open)) {}

    [[nodiscard]] const WriteGate& gate() const { return gate_; }

    /// Whether the turn that begins must not write. The gate may have shut again since the opening
    /// that this turn is for.
    bool must_hold_turn() { return !std::exchange(was_let_through_, false) && gate_.is_shut(); }

    /// Requires that the gate is shut. `owner` is what has this place.
    template <typename Owner>
    void wait(Owner& owner) {
      if (!std::exchange(is_waiting_, true)) {
        gate_.waiting_.emplace_back(std::shared_ptr<Place>(owner.shared_from_this(), this));
      }
    }

   private:
    friend class WriteGate;

    WriteGate& gate_;
    UniqueFunction<void()> on_open_;
    bool is_waiting_ = false;
    bool was_let_through_ = false;
  };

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

 private:
  void open() {
    is_shut_ = false;
    for (const std::weak_ptr<Place>& waiting : waiting_) {
      if (const auto place = waiting.lock()) {
        place->is_waiting_ = false;
        place->was_let_through_ = true;
        place->on_open_();
      }
    }
    waiting_.clear();
  }

  std::optional<Duration> interval_;
  Time last_opening_;
  bool is_shut_ = false;
  std::vector<std::weak_ptr<Place>> waiting_;
};

}  // namespace xipc
