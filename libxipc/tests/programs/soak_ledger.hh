#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <optional>

#include "libxipc/tests/programs/soak.hh"

namespace xipc::soak {

// Time is counted in beats, so that a caller that was stopped does not take its calls for hung.
inline constexpr auto beat_period = std::chrono::milliseconds(25);

enum class Kind : std::uint8_t { answer_now, answer_later, ask_partner, passing };
inline constexpr std::size_t kind_count = 4;

struct Call {
  Kind kind = Kind::answer_now;
  Bytes payload{};
  Duration timeout{};
  /// Until then, the method is not withdrawn.
  Clock::time_point offered_until = Clock::time_point::max();
};

/// As members of a JSON object.
inline std::string totals_text(std::uint32_t sent,
                               const std::map<unsigned, std::uint64_t>& outcomes,
                               std::uint64_t casualties, Clock::time_point working_at) {
  std::string counts;
  for (const auto& [code, count] : outcomes) {
    counts += fmt::format(R"({}"{}": {})", counts.empty() ? "" : ", ", code, count);
  }
  return fmt::format(R"("sent": {}, "outcomes": {{{}}}, "casualties": {}, "working_at": {})", sent,
                     counts, casualties, seconds_of(working_at));
}

/// One stream's calls. It checks that each ends once, in time, and in a way that it may.
class Ledger {
 public:
  Ledger(std::string_view target, std::uint32_t stream) : target_(target), stream_(stream) {}

  /// From the oldest call that has not ended to the newest.
  [[nodiscard]] std::size_t span() const { return entries_.size(); }

  /// Returns the call's number.
  std::uint32_t open(const Call& call) {
    const Duration patience =
        call.timeout == Duration::zero() ? time_until_hung : call.timeout + time_to_give_up;
    entries_.push_back(
        {.call = call, .sent_at = Clock::now(), .beats_left = patience / beat_period});
    return last_number();
  }

  void note_cancellation(std::uint32_t number) {
    Entry* entry = find_pending(number);
    if (entry == nullptr) return;
    entry->is_cancelled = true;
    entry->beats_left = std::min(entry->beats_left, time_to_give_up / beat_period);
  }

  template <typename Reply>
  void close(std::uint32_t number, const Result<Reply>& reply) {
    Entry* entry = find_pending(number);
    if (entry == nullptr) {
      report_violation("repeated", stream_, number, "ended twice");
      return;
    }
    entry->has_ended = true;
    ++outcomes_[static_cast<unsigned>(reply ? ErrorCode::okay : reply.error().code)];
    if (reply) {
      last_answered_.at(static_cast<std::size_t>(entry->call.kind)) = entry->sent_at;
      if constexpr (!std::is_same_v<Reply, Args>) check_reply(number, *entry, *reply);
    } else {
      check_error(number, *entry, reply.error());
    }
    retire_ended_calls();
  }

  void beat() {
    std::uint32_t number = first_number_;
    for (Entry& entry : entries_) {
      if (!entry.has_ended && --entry.beats_left == 0) {
        report_violation("hung", stream_, number,
                         fmt::format("to {} has not ended (timeout {} ns, cancelled {})", target_,
                                     entry.call.timeout.count(), entry.is_cancelled));
      }
      ++number;
    }
  }

  [[nodiscard]] std::string totals() const {
    return totals_text(last_number(), outcomes_, casualties_, std::ranges::min(last_answered_));
  }

 private:
  static constexpr Duration time_until_hung = std::chrono::seconds(20);
  /// After a deadline or a cancellation. It is shorter than a target's longest stop.
  static constexpr Duration time_to_give_up = std::chrono::milliseconds(500);

  struct Arrival {
    std::uint32_t target_pid = 0;
    std::uint64_t position = 0;
  };

  struct Entry {
    Call call{};
    Clock::time_point sent_at{};
    std::int64_t beats_left = 0;
    bool is_cancelled = false;
    bool has_ended = false;
    std::optional<Arrival> arrival{};
  };

  [[nodiscard]] std::uint32_t last_number() const {
    return first_number_ + static_cast<std::uint32_t>(entries_.size()) - 1;
  }

  Entry* find_pending(std::uint32_t number) {
    if (number < first_number_) return nullptr;
    Entry& entry = entries_[number - first_number_];
    return entry.has_ended ? nullptr : &entry;
  }

  template <typename Reply>
  void check_reply(std::uint32_t number, Entry& entry, const Reply& reply) const {
    entry.arrival = {reply.target_pid, reply.arrival};
    if (reply.stream != stream_ || reply.number != number) {
      report_violation("lost", stream_, number,
                       fmt::format("got the reply to call {}", reply.number));
    } else if (text_of(reply.payload) != text_of(entry.call.payload)) {
      report_violation("damaged", stream_, number, "got another payload back");
    }
  }

  void check_error(std::uint32_t number, const Entry& entry, const Error& error) {
    if (is_invited(entry, error.code)) return;
    ++casualties_;
    if (error.code == ErrorCode::no_such_method) {
      report_unknown_method(target_, error);
    } else if (!comes_of_a_fault(error)) {
      report_violation("wrong error", stream_, number, "ended with " + error.to_string());
    }
  }

  /// Whether such a call may end so although neither its caller nor its target has come to harm.
  static bool is_invited(const Entry& entry, ErrorCode code) {
    const Call& call = entry.call;
    switch (code) {
      case ErrorCode::timed_out:
        return call.timeout != Duration::zero() && Clock::now() >= entry.sent_at + call.timeout;
      case ErrorCode::aborted:
        return entry.is_cancelled;
      case ErrorCode::command_failed:
        return call.kind == Kind::ask_partner;
      case ErrorCode::no_finder:
      case ErrorCode::resolve_failed:
        return call.kind == Kind::passing;
      case ErrorCode::no_such_method:
        return Clock::now() >= call.offered_until;
      default:
        return false;
    }
  }

  /// In the order sent, which is the order in which each instance must have taken them.
  void retire_ended_calls() {
    for (; !entries_.empty() && entries_.front().has_ended; entries_.pop_front(), ++first_number_) {
      const std::optional<Arrival>& arrival = entries_.front().arrival;
      if (!arrival) continue;
      if (arrival->target_pid == last_arrival_.target_pid &&
          arrival->position <= last_arrival_.position) {
        report_violation("reordered", stream_, first_number_, "was run before an earlier one");
      }
      last_arrival_ = *arrival;
    }
  }

  std::string target_;
  std::uint32_t stream_;
  /// From the oldest that has not ended, whose number is `first_number_`.
  std::deque<Entry> entries_;
  std::uint32_t first_number_ = 1;
  Arrival last_arrival_;
  std::map<unsigned, std::uint64_t> outcomes_;
  /// The calls that ended with an error that they did not invite.
  std::uint64_t casualties_ = 0;
  /// For each kind of call, when the one that was last answered had been sent.
  std::array<Clock::time_point, kind_count> last_answered_{};
};

}  // namespace xipc::soak
