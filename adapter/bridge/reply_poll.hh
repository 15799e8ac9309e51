#pragma once

// A lone route takes three round trips from the RIB to the FEA, and going to sleep for each reply
// costs more than the reply takes. So after a quiet spell, a daemon stays awake for the replies to
// its first few calls. It gives way meanwhile, since the target may need the same core.
//
// A process that gives way to a stranger loses a whole time slice, where one that slept would be
// woken at once. When that happens, polling is left off for a good while.

#include <chrono>

namespace xipc::adapter {

class ReplyPoll {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr auto quiet_spell = std::chrono::milliseconds(5);
  static constexpr int most_polls = 4;
  static constexpr auto longest_poll = std::chrono::microseconds(200);
  static constexpr auto time_slice = std::chrono::milliseconds(1);
  static constexpr auto time_off = std::chrono::seconds(60);

  /// The daemon has made one or more calls.
  void note_calls(Time now) {
    if (now - last_calls_ >= quiet_spell) polls_left_ = most_polls;
    last_calls_ = now;
    if (polls_left_ == 0 || now < off_until_) return;
    --polls_left_;
    until_ = now + longest_poll;
  }

  void note_input() { until_ = {}; }

  void note_giving_way(Time start, Time end) {
    if (end - start >= time_slice) off_until_ = end + time_off;
  }

  [[nodiscard]] bool is_on(Time now) const { return now < until_; }

 private:
  Time last_calls_;
  Time until_;
  Time off_until_;
  int polls_left_ = 0;
};

}  // namespace xipc::adapter
