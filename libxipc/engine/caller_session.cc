#include "libxipc/engine/caller_session.hh"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

namespace xipc {

RequestPrefix::RequestPrefix(std::string_view resolved_xrl, Repeats repeats) {
  atom_.add({}, resolved_xrl);
  if (repeats == Repeats::full || resolved_xrl.size() > CompactHeader::longest_xrl) return;
  static std::atomic<std::size_t> last_id = 0;
  compact_id_ = ++last_id;
}

void CallerSession::queue_full_request(const RequestPrefix& prefix, const ArgsWriter& args,
                                       std::uint32_t seqno) {
  const FrameHeader header{.type = FrameType::request,
                           .seqno = seqno,
                           .payload_size = static_cast<std::uint32_t>(payload_size(prefix, args))};
  std::uint8_t* const out = header.store(queue_output(header.frame_size()));
  args.write_to(store_bytes(store_args_header(out, args.count + 1), prefix.bytes()));
  last_compact_id_.reset();
  if (prefix.compact_id() != 0) last_compact_id_ = prefix.compact_id();
}

std::size_t CallerSession::consume(Bytes input) {
  Reader in = Reader::over(input);
  is_in_batch_ = true;
  while (in.left() >= CompactHeader::size && may_go_on()) {
    const std::size_t taken = CompactHeader::starts(in.at, CompactHeader::Marker::response)
                                  ? take_compact_frame(in)
                                  : take_full_frame(in);
    if (taken == 0) break;
    in.at += taken;
    spend(reply_weight_);
    flush_if_halfway(in.left());
  }
  is_in_batch_ = false;
  if (deadlines_.has_unstarted()) start_deadlines();
  return input.size() - in.left();
}

inline std::size_t CallerSession::take_compact_frame(const Reader& in) {
  const CompactHeader header = CompactHeader::load(in.at);
  if (!admit_frame(header.frame_size(), in)) return 0;
  handle_success(header.seqno, {.values = header.atoms(in.at, limits().max_list_nesting)});
  return header.frame_size();
}

std::size_t CallerSession::take_full_frame(const Reader& in) {
  if (in.left() < FrameHeader::size) return 0;
  FrameHeader header;
  if (!header.load(in.at) || header.type == FrameType::request) [[unlikely]] {
    drop_peer("bad frames", "sent something that is not a reply");
    return 0;
  }
  if (!admit_frame(header.frame_size(), in)) return 0;

  const std::uint8_t* const body = in.at + FrameHeader::size;
  Outcome outcome;
  if (header.type != FrameType::response) [[unlikely]] {
    // Any other frame is a sign of life, and has done its job by arriving.
    if (header.seqno == 0) answered_when_paused_ = counters().answered;
  } else if (header.code == ErrorCode::okay &&
             open_payload({body + header.note_size, header.payload_size}, limits().max_list_nesting,
                          outcome.values)) [[likely]] {
    handle_success(header.seqno, outcome);
  } else {
    handle_failure(header, body);
  }
  return header.frame_size();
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
  Completion done = pending_.take(seqno);
  if (!done) [[unlikely]] {
    drop_for_stray_reply(seqno);
    return;
  }
  ++tally().answered;
  context().run_callback(done, outcome);
}

void CallerSession::handle_failure(const FrameHeader& header, const std::uint8_t* body) {
  const Error error = header.code == ErrorCode::okay
                          ? bad_args("the reply holds no argument list")
                          : Error{header.code, std::string(text_of({body, header.note_size}))};
  if (pending_.contains(header.seqno)) {
    ++tally().answered;
    ++tally().errors;
    fail(header.seqno, error);
  } else if (header.seqno == 0 && header.code != ErrorCode::okay) {
    // A target of ours that turns a connection away says why, in a failed reply to no call.
    close(transport_failed("the target refused the connection: " + excerpt(error.note)));
  } else {
    drop_for_stray_reply(header.seqno);
  }
}

void CallerSession::drop_for_stray_reply(std::uint32_t seqno) {
  drop_peer("bad frames", fmt::format("answered call {}, which is not pending", seqno));
}

void CallerSession::fail(std::uint32_t seqno, const Error& error) {
  count_failure(seqno, error);
  Completion done = pending_.take(seqno);
  context().run_callback(done, Outcome{.error = &error});
}

void CallerSession::count_failure(std::uint32_t seqno, const Error& error) {
  if (!std::exchange(pending_.is_observed(seqno), true)) {
    context().observers.end_made({.error = &error});
  }
}

Completion CallerSession::give_up(std::uint32_t seqno) {
  Completion* const done = pending_.find(seqno);
  if (done == nullptr) return {};
  ++given_up_;
  return std::exchange(*done, [this](const Outcome& /*late*/) { --given_up_; });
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
    if (Completion done = give_up(due->seqno)) {
      const Error error = gave_up_after(due->timeout);
      count_failure(due->seqno, error);
      context().run_callback(done, Outcome{.error = &error});
      spend(reply_weight_);
      has_expired_any = true;
    }
  }
  if (is_open()) request_alarm(deadlines_.next());
  return has_expired_any;
}

void CallerSession::on_serviced() {
  if (progressed_) std::exchange(progressed_, {})();
}

void CallerSession::on_tick(Duration elapsed) {
  if (!is_in_batch_) deadlines_.sweep(pending_);
  const auto verdict = keepalive_.tick(limits(), elapsed, quiet_time(), pending_.size() != 0);
  if (verdict.is_lost_if_cut_off && is_cut_off() &&
      drop_silent_peer("dead peers", "cannot be reached over the network")) {
    return;
  }
  if (verdict.is_lost && drop_silent_peer("dead peers", "does not answer keepalives")) return;
  if (verdict.must_probe && is_open()) {
    FrameHeader{.type = FrameType::keepalive, .seqno = pending_.next_seqno()}.store(
        queue_output(FrameHeader::size));
  }
  if (pending_.size() == 0 && quiet_time() > elapsed) pending_.clear();
}

Duration CallerSession::time_to_next_check() const {
  constexpr std::size_t small_table = 16;
  if (pending_.size() != 0 || pending_.capacity() > small_table) return {};
  return keepalive_.time_to_next_check(limits(), quiet_time());
}

void CallerSession::on_closed(const Error* reason) {
  progressed_ = {};
  if (reason != nullptr) {
    // One at a time, so that if a callback abandons the session, the rest do not run.
    for (const std::uint32_t seqno : pending_.seqnos()) {
      if (pending_.contains(seqno)) fail(seqno, *reason);
    }
  } else {
    context().observers.totals.other_calls_made += counters().calls;
  }
  given_up_ = 0;
  pending_.clear();
}

}  // namespace xipc
