#pragma once

// The calling end of a connection. call() encodes a request into the output, and files its
// completion under a sequence number. consume() matches replies to those numbers, in any order. The
// session never stops reading.
//
// Every call completes exactly once, unless the session is abandoned: by its reply, by its
// deadline, or because the connection has ended. A call that is given up takes no more room. It
// keeps its number until the target answers, so that a late reply is not taken for another's.

#include <algorithm>
#include <optional>
#include <string_view>

#include "libxipc/base/callback_list.hh"
#include "libxipc/engine/agreement.hh"
#include "libxipc/engine/bound_numbers.hh"
#include "libxipc/engine/deadlines.hh"
#include "libxipc/engine/keepalive.hh"
#include "libxipc/engine/pending_calls.hh"
#include "libxipc/engine/request_writer.hh"
#include "libxipc/engine/session.hh"

namespace xipc {

class CallerSession final : public Session {
 public:
  using Session::Session;
  /// A completion's destructor may still call give_up().
  ~CallerSession() override { pending_.clear(); }

  [[nodiscard]] Role role() const override { return Role::caller; }

  /// The calls that somebody still waits for. Those that were given up count only while unsent.
  [[nodiscard]] Load load() const {
    return {pending_.wanted().calls, std::max(pending_.wanted().bytes, unsent_bytes())};
  }

  /// Whether the output has space for another call. Later ones are better off in a backlog, where
  /// they can still expire unsent.
  [[nodiscard]] bool can_write() const { return unsent_bytes() < limits().max_queued_bytes; }

  /// Whether such a request is within the frame limit.
  [[nodiscard]] bool fits(const RequestPrefix& prefix, const ArgsWriter& args) const {
    return prefix.frame_size(args) <= limits().max_frame_bytes && args.count < max_atom_count;
  }

  /// Requires is_open() and fits(). Returns the call's sequence number.
  [[gnu::always_inline]] std::uint32_t call(const RequestPrefix& prefix, const ArgsWriter& args,
                                            Completion&& done, bool counts_itself = false) {
    const std::uint32_t seqno = pending_.add(std::move(done), args.size, counts_itself);
    writer_.write(output(), seqno, prefix, args);
    ++tally().calls;
    return seqno;
  }

  /// Ends that call with 211 if it takes so long. Calls that are made from the callbacks of a batch
  /// of replies share one reading of the clock, at its end.
  void set_deadline(std::uint32_t seqno, Duration timeout) {
    deadlines_.add(seqno, timeout);
    near_deadlines().note_timeout(timeout);
    if (!is_in_batch_) start_deadlines();
  }

  /// Takes away the completion of a call, if that is still pending, and tells the target.
  PendingCalls::Call give_up(std::uint32_t seqno);

  /// Runs `callback` once, after the load has next fallen or the output has next moved.
  void on_next_progress(UniqueFunction<void()> callback) { progressed_ = std::move(callback); }

  /// Runs `callback(is_crowded)` each time that the target has read all that was sent before a
  /// question. It asks one, unless the last is still unanswered.
  Subscription ask_target(UniqueFunction<void(const bool&)> callback);

  /// `callback` gets each keyed method that the target no longer takes, or an empty name if the
  /// target does not say which it is.
  void on_stale_key(UniqueFunction<void(std::string_view)> callback) {
    on_stale_key_ = std::move(callback);
  }

 private:
  struct BoundReply {
    BoundLabels labels;
  };

  std::size_t consume(Bytes input) override;
  void on_serviced() override;
  bool on_alarm(Time now) override;
  void on_tick(Duration elapsed) override;
  [[nodiscard]] Duration time_to_next_check() const override;
  void on_closed(const Error* reason) override;

  // These return the bytes that they took, which is none if the frame is not whole.
  std::size_t take_short_frame(const Reader& in);
  std::size_t take_full_frame(Reader in);

  [[nodiscard]] bool admit_frame(std::uint64_t frame_size, const Reader& in);
  void handle_success(std::uint32_t seqno, const Outcome& outcome);
  void handle_failure(const FrameHeader& header, std::string_view note);
  void handle_news(const FrameHeader& header, std::string_view note);
  void take_features(std::uint8_t flags);
  std::size_t drop_for_nonsense();
  [[nodiscard]] bool is_expected(FrameType type) const;
  [[nodiscard]] bool must_bind_again() const;
  void drop_for_large_frame(std::uint64_t frame_size);
  void drop_for_stray_reply(std::uint32_t seqno);
  void queue_header(FrameType type, std::uint32_t seqno);
  void start_deadlines();
  bool is_clogged(Duration elapsed);
  void trim_pending_calls(bool is_quiet);
  [[nodiscard]] bool has_feature(agreement::Flag flag) const { return (features_ & flag) != 0; }

  PendingCalls pending_{agreement::first_seqno - 1};
  RequestWriter writer_;
  BoundNumbers<BoundReply> bound_;
  Deadlines deadlines_;
  TurnBudget::Weight reply_weight_;
  bool is_in_batch_ = false;
  std::uint8_t features_ = 0;
  UniqueFunction<void()> progressed_;
  Keepalive keepalive_;
  Duration unheard_time_{};
  std::uint64_t progress_at_last_tick_ = 0;
  /// The number of the keepalive that ask_target() waits for.
  std::optional<std::uint32_t> question_;
  CallbackList<bool> askers_;
  UniqueFunction<void(std::string_view)> on_stale_key_;
};

/// Ends a call that was pending, and counts its failure.
void fail_call(DispatchContext& context, PendingCalls::Call call, const Error& error);

}  // namespace xipc
