#pragma once

#include <boost/intrusive/set.hpp>
#include <chrono>
#include <optional>

#include "libxipc/io/reactor.hh"

namespace xipc {

/// Alarms in the order of their times, for a loop that asks when the next is due.
class AlarmQueue {
 public:
  using Clock = std::chrono::steady_clock;

  std::unique_ptr<Reactor::Alarm> make_alarm() { return std::make_unique<Entry>(*this); }

  [[nodiscard]] std::optional<Clock::time_point> next_due() const {
    if (entries_.empty()) return std::nullopt;
    return entries_.begin()->due;
  }

  /// Fires the first alarm if it is due, and says whether it did.
  bool fire_one(Clock::time_point now) {
    if (entries_.empty() || entries_.begin()->due > now) return false;
    Entry& first = *entries_.begin();
    first.unlink();
    std::exchange(first.callback, {})();
    return true;
  }

 private:
  using Hook =
      boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;

  struct Entry final : Reactor::Alarm, Hook {
    explicit Entry(AlarmQueue& owner) : queue(owner) {}
    ~Entry() override { unlink(); }

    void start(Duration delay, UniqueFunction<void()> on_due) override {
      unlink();
      const auto now = Clock::now();
      due = now + std::min(delay, Clock::time_point::max() - now);
      callback = std::move(on_due);
      queue.entries_.insert(*this);
    }

    bool operator<(const Entry& other) const { return due < other.due; }

    AlarmQueue& queue;
    Clock::time_point due;
    UniqueFunction<void()> callback;
  };

  boost::intrusive::multiset<Entry, boost::intrusive::constant_time_size<false>> entries_;
};

}  // namespace xipc
