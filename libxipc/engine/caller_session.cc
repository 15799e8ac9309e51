#include "libxipc/engine/caller_session.hh"

#include <fmt/format.h>

#include <vector>

namespace xipc {

void fail_call(DispatchContext& context, PendingCalls::Call call, const Error& error) {
  if (!call.done) return;
  const Outcome outcome{.error = &error};
  if (!call.counts_itself) context.observers.end_made(outcome);
  context.run_callback(call.done, outcome);
}

std::size_t CallerSession::consume(Bytes input) {
  Reader in = Reader::over(input);
  is_in_batch_ = true;
  while (in.left() >= ShortHeader::size && may_go_on()) {
    const std::size_t taken = ShortHeader::starts(in.at, ShortHeader::Marker::response)
                                  ? take_short_frame(in)
                                  : take_full_frame(in);
    if (taken == 0) break;
    in.at += taken;
    flush_if_halfway(in.left());
  }
  is_in_batch_ = false;
  if (deadlines_.has_unstarted()) start_deadlines();
  return input.size() - in.left();
}

[[gnu::always_inline]] inline std::size_t CallerSession::take_short_frame(const Reader& in) {
  const ShortHeader header = ShortHeader::load(in.at);
  if (header.number == 0 && header.values_size == 0) {
    static constexpr Outcome no_values{};
    handle_success(header.seqno, no_values);
    return ShortHeader::size;
  }
  if (!admit_frame(header.frame_size(), in)) return 0;
  const BoundReply* const bound = bound_.find(header.number);
  if (bound == nullptr) return drop_for_nonsense();
  handle_success(header.seqno,
                 {.values = header.values(in.at, bound->labels, limits().max_list_nesting)});
  return header.frame_size();
}

std::size_t CallerSession::take_full_frame(Reader in) {
  if (in.left() < FrameHeader::size) return 0;
  FrameHeader header;
  if (!header.load(in.at) || !is_expected(header.type)) [[unlikely]] {
    return drop_for_nonsense();
  }
  if (!admit_frame(header.frame_size(), in)) return 0;

  const Bytes note{in.at + FrameHeader::size, header.note_size};
  Outcome outcome;
  if (header.type == FrameType::bind) [[unlikely]] {
    if (bound_.bind(header, in.at, context().joined_atoms) == nullptr) return drop_for_nonsense();
  } else if (header.type != FrameType::response) [[unlikely]] {
    handle_news(header, text_of(note));
  } else if (header.code == ErrorCode::okay &&
             open_payload({note.data() + note.size(), header.payload_size},
                          limits().max_list_nesting, outcome.values)) [[likely]] {
    handle_success(header.seqno, outcome);
  } else {
    handle_failure(header, text_of(note));
  }
  return header.frame_size();
}

inline bool CallerSession::is_expected(FrameType type) const {
  if (type == FrameType::forget_key) return has_feature(agreement::stale_keys);
  if (type == FrameType::bind) return has_feature(agreement::short_form);
  return type != FrameType::request && type != FrameType::give_up;
}

std::size_t CallerSession::drop_for_nonsense() {
  drop_peer("bad frames", "sent something that is not a reply");
  return 0;
}

/// Drops a peer whose frame is over the limit.
inline bool CallerSession::admit_frame(std::uint64_t frame_size, const Reader& in) {
  if (frame_size > limits().max_frame_bytes) [[unlikely]] {
    drop_for_large_frame(frame_size);
    return false;
  }
  return frame_size <= in.left();
}

void CallerSession::drop_for_large_frame(std::uint64_t frame_size) {
  drop_peer("large frames", fmt::format("sent a frame of {} bytes, over the limit of {}",
                                        frame_size, limits().max_frame_bytes));
}

[[gnu::always_inline]] inline void CallerSession::handle_success(std::uint32_t seqno,
                                                                 const Outcome& outcome) {
  if (!pending_.contains(seqno)) [[unlikely]] {
    drop_for_stray_reply(seqno);
    return;
  }
  PendingCalls::Call call = pending_.take(seqno);
  ++tally().answered;
  if (call.done) [[likely]] {
    context().run_callback(call.done, outcome);
  }
  spend(reply_weight_);
}

void CallerSession::handle_failure(const FrameHeader& header, std::string_view note) {
  const Error error = header.code == ErrorCode::okay
                          ? Error{ErrorCode::bad_reply, "the reply holds no argument list"}
                          : Error{header.code, std::string(note)};
  if (pending_.contains(header.seqno)) {
    ++tally().answered;
    tally().errors += pending_.is_wanted(header.seqno) ? 1 : 0;
    if (error.code == ErrorCode::no_such_method && !has_feature(agreement::stale_keys) &&
        on_stale_key_) {
      on_stale_key_({});
    }
    fail_call(context(), pending_.take(header.seqno), error);
    spend(reply_weight_);
  } else if (header.seqno == 0 && header.code != ErrorCode::okay) {
    // A target of ours that turns a connection away says why, in a failed reply to no call.
    close(transport_failed("the target refused the connection: " + excerpt(error.note)));
  } else {
    drop_for_stray_reply(header.seqno);
  }
}

/// Any frame is also a sign of life, and has done that job by arriving.
void CallerSession::handle_news(const FrameHeader& header, std::string_view note) {
  if (header.type == FrameType::forget_key) {
    if (on_stale_key_ && !note.empty()) on_stale_key_(note);
  } else if (header.type == FrameType::keepalive_answer) {
    if (features_ == 0 && header.seqno == agreement::first_seqno) take_features(header.flags);
    if (header.seqno != question_) return;
    question_.reset();
    askers_.notify(context(), (header.flags & agreement::crowded) != 0);
  }
}

void CallerSession::take_features(std::uint8_t flags) {
  features_ = flags & agreement::our_features;
  if (has_feature(agreement::short_form)) writer_.allow_short_form();
  if (!has_feature(agreement::giving_up) || pending_.size() == pending_.wanted().calls) return;
  for (const std::uint32_t seqno : pending_.seqnos()) {
    if (!pending_.is_wanted(seqno)) queue_header(FrameType::give_up, seqno);
  }
}

void CallerSession::drop_for_stray_reply(std::uint32_t seqno) {
  drop_peer("bad frames", fmt::format("answered call {}, which is not pending", seqno));
}

void CallerSession::queue_header(FrameType type, std::uint32_t seqno) {
  FrameHeader{.type = type, .seqno = seqno}.store(queue_output(FrameHeader::size));
}

PendingCalls::Call CallerSession::give_up(std::uint32_t seqno) {
  if (!pending_.is_wanted(seqno)) return {};
  if (has_feature(agreement::giving_up)) queue_header(FrameType::give_up, seqno);
  if (progressed_) context().tasks.add(std::exchange(progressed_, {}));
  return pending_.give_up(seqno);
}

Subscription CallerSession::ask_target(UniqueFunction<void(const bool&)> callback) {
  if (!question_) queue_header(FrameType::keepalive, *(question_ = pending_.next_seqno()));
  return askers_.add(std::move(callback));
}

void CallerSession::start_deadlines() {
  deadlines_.start(context().observers.stopwatch.now(), pending_);
  request_alarm(deadlines_.next());
}

bool CallerSession::on_alarm(Time now) {
  bool has_expired_any = false;
  while (may_go_on()) {
    const auto due = deadlines_.take_due(now);
    if (!due) break;
    if (!pending_.is_wanted(due->seqno)) continue;
    fail_call(context(), give_up(due->seqno), gave_up_after(due->timeout));
    spend(reply_weight_);
    has_expired_any = true;
  }
  if (is_open()) request_alarm(deadlines_.next());
  return has_expired_any;
}

void CallerSession::on_serviced() {
  if (progressed_) std::exchange(progressed_, {})();
}

void CallerSession::on_tick(Duration elapsed) {
  if (!is_in_batch_) deadlines_.sweep(pending_);
  if (const Time due = deadlines_.next(); due != Time::max()) {
    near_deadlines().note_deadline(due, due - context().observers.stopwatch.now() - elapsed);
  }
  const auto verdict = keepalive_.tick(limits(), elapsed, quiet_time(), pending_.size() != 0);
  if (verdict.is_lost_if_cut_off && channel().is_cut_off() &&
      drop_silent_peer("dead peers", "cannot be reached over the network")) {
    return;
  }
  if (verdict.is_lost && drop_silent_peer("dead peers", "does not answer keepalives")) return;
  if (is_clogged(elapsed)) {
    drop_peer("calls given up",
              "does not let go of calls that were given up, past its max_held_calls or "
              "max_held_bytes, or our max_waiting_calls");
    return;
  }
  if (verdict.must_probe && is_open()) queue_header(FrameType::keepalive, pending_.next_seqno());
  trim_pending_calls(quiet_time() > elapsed);
  if (must_bind_again()) writer_.forget_bindings();
}

/// A capture of TCP may begin anywhere, and can be read only from a binding on.
bool CallerSession::must_bind_again() const {
  return writer_.has_bindings() && peer().family == "stcp";
}

/// A target that lives but has stopped reading cannot hear that calls were given up. If nobody
/// waits for any call, ending the connection tells it so, and costs nothing.
bool CallerSession::is_clogged(Duration elapsed) {
  const std::size_t given_up = pending_.size() - pending_.wanted().calls;
  const std::uint64_t progress = tally().answered + stream().bytes_out();
  const bool is_unheard = std::exchange(progress_at_last_tick_, progress) == progress &&
                          has_feature(agreement::giving_up) && given_up != 0 &&
                          pending_.wanted().calls == 0 && stream().is_write_blocked() &&
                          quiet_time() <= 2 * elapsed;
  unheard_time_ = is_unheard ? unheard_time_ + elapsed : Duration{};
  return unheard_time_ > 2 * limits().tick_period() || given_up >= limits().max_waiting_calls;
}

void CallerSession::trim_pending_calls(bool is_quiet) {
  // Paced calls make the table no larger than this, and would only make it grow again.
  const std::size_t usual = 4 * limits().max_queued_calls;
  const std::size_t capacity = pending_.capacity();
  if (pending_.size() == 0 && is_quiet) {
    pending_.clear();
  } else if (capacity > usual && pending_.size() < capacity / 32) {
    pending_.shrink();
  }
  context().burst_memory.note_freed(capacity - pending_.capacity());
}

Duration CallerSession::time_to_next_check() const {
  constexpr std::size_t small_table = 16;
  if (pending_.size() != 0 || pending_.capacity() > small_table || must_bind_again()) return {};
  return keepalive_.time_to_next_check(limits(), quiet_time());
}

void CallerSession::on_closed(const Error* reason) {
  progressed_ = {};
  context().burst_memory.note_freed(pending_.capacity());
  if (reason == nullptr) {
    context().observers.totals.other_calls_made += counters().calls;
    pending_.clear();
    return;
  }
  std::vector<PendingCalls::Call> calls;
  calls.reserve(pending_.size());
  for (const std::uint32_t seqno : pending_.seqnos()) calls.push_back(pending_.take(seqno));
  pending_.clear();
  context().tasks.add_for_each(std::move(calls),
                               [&context = context(), error = *reason](PendingCalls::Call call) {
                                 fail_call(context, std::move(call), error);
                               });
}

}  // namespace xipc
