#pragma once

// The calling end of a connection. call() encodes a request into the output, and files its
// completion under a sequence number. consume() matches replies to those numbers, in any order. The
// session never stops reading.
//
// Every call completes exactly once, unless the session is abandoned: by its reply, by its
// deadline, or because the connection has ended. A call that is given up keeps its number until the
// target answers, so that the late reply is not taken for a fault.

#include <optional>
#include <string_view>
#include <vector>

#include "libxipc/engine/deadlines.hh"
#include "libxipc/engine/keepalive.hh"
#include "libxipc/engine/pending_calls.hh"
#include "libxipc/engine/session.hh"
#include "libxipc/wire/compact_frame.hh"
#include "libxipc/wire/frame.hh"

namespace xipc {

/// The resolved XRL that opens each request for one method, encoded once.
class RequestPrefix {
 public:
  /// The frames in which a request travels if it follows one for the same method.
  enum class Repeats : std::uint8_t { full, compact };

  RequestPrefix() = default;
  explicit RequestPrefix(std::string_view resolved_xrl, Repeats repeats = Repeats::full);

  [[nodiscard]] Bytes bytes() const { return atom_.view().bytes(); }

  /// Shared only with its copies. Zero if its requests are never compact.
  [[nodiscard]] std::size_t compact_id() const { return compact_id_; }

 private:
  Args atom_;
  std::size_t compact_id_ = 0;
};

class CallerSession final : public Session {
 public:
  using Session::Session;
  /// A completion's destructor may still call give_up().
  ~CallerSession() override { pending_.clear(); }

  [[nodiscard]] Role role() const override { return Role::caller; }

  /// Those that the target has yet to answer, and those of them that somebody still waits for.
  [[nodiscard]] std::size_t pending_calls() const { return pending_.size(); }
  [[nodiscard]] std::size_t wanted_calls() const { return pending_.size() - given_up_; }

  /// Whether the target has been heard of within the keepalive time.
  [[nodiscard]] bool is_target_alive() const {
    return !has_expired(quiet_time(), limits().keepalive_time);
  }

  /// Whether the target is known to have left some of the calls unread.
  [[nodiscard]] bool is_held_up() const {
    return is_write_blocked() || answered_when_paused_ == counters().answered;
  }

  [[nodiscard]] bool has_room() const {
    return pending_.size() < limits().max_queued_calls &&
           unsent_bytes() < limits().max_queued_bytes;
  }

  /// Whether such a request is within the frame limit.
  [[nodiscard]] bool fits(const RequestPrefix& prefix, const ArgsWriter& args) const {
    return FrameHeader::size + payload_size(prefix, args) <= limits().max_frame_bytes &&
           args.count < max_atom_count;
  }

  /// Requires is_open() and fits(). Returns the call's sequence number. Unless `done` tells the
  /// observers of the call's end, the session does.
  [[gnu::always_inline]] std::uint32_t call(const RequestPrefix& prefix, const ArgsWriter& args,
                                            Completion&& done, bool is_observed = false) {
    const std::uint32_t seqno = pending_.add(std::move(done), is_observed);
    if (prefix.compact_id() == last_compact_id_ && CompactHeader::fits(args)) {
      CompactHeader::store_frame(queue_output(CompactHeader::size + args.size),
                                 CompactHeader::Marker::request, seqno, args);
    } else {
      queue_full_request(prefix, args, seqno);
    }
    ++tally().calls;
    return seqno;
  }

  /// Ends that call with 211 if it takes so long. Calls that are made from the callbacks of a batch
  /// of replies share one reading of the clock, at its end.
  void set_deadline(std::uint32_t seqno, Duration timeout) {
    deadlines_.add(seqno, timeout);
    if (!is_in_batch_) start_deadlines();
  }

  /// Takes away the completion of a call, if that is still pending. Its reply will be ignored.
  Completion give_up(std::uint32_t seqno);

  /// Runs `callback` once, after the next round in which replies came or requests left.
  void on_next_progress(UniqueFunction<void()> callback) { progressed_ = std::move(callback); }

 private:
  static std::size_t payload_size(const RequestPrefix& prefix, const ArgsWriter& args) {
    return args_header_size + prefix.bytes().size() + args.size;
  }

  std::size_t consume(Bytes input) override;
  void on_serviced() override;
  bool on_alarm(Time now) override;
  void on_tick(Duration elapsed) override;
  [[nodiscard]] Duration time_to_next_check() const override;
  void on_closed(const Error* reason) override;

  void queue_full_request(const RequestPrefix& prefix, const ArgsWriter& args, std::uint32_t seqno);

  // These return the bytes that they took, which is none if the frame is not whole.
  std::size_t take_compact_frame(const Reader& in);
  std::size_t take_full_frame(const Reader& in);

  [[nodiscard]] bool admit_frame(std::uint64_t frame_size, const Reader& in);
  void handle_success(std::uint32_t seqno, const Outcome& outcome);
  void handle_failure(const FrameHeader& header, const std::uint8_t* body);
  void drop_for_large_frame(std::uint64_t frame_size);
  void drop_for_stray_reply(std::uint32_t seqno);
  void fail(std::uint32_t seqno, const Error& error);
  void count_failure(std::uint32_t seqno, const Error& error);
  void start_deadlines();

  PendingCalls pending_;
  Deadlines deadlines_;
  /// That of the last request, if the next for the same method may be compact. So never zero.
  std::optional<std::size_t> last_compact_id_;
  std::size_t given_up_ = 0;
  /// The count of answers when the target last said that it had paused.
  std::optional<std::uint64_t> answered_when_paused_;
  TurnBudget::Weight reply_weight_;
  UniqueFunction<void()> progressed_;
  Keepalive keepalive_;
  bool is_in_batch_ = false;
};

}  // namespace xipc
