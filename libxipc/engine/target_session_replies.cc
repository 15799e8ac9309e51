// What a target's session writes, and what it pays for the part that is unread.

#include <fmt/format.h>

#include <algorithm>

#include "libxipc/engine/agreement.hh"
#include "libxipc/engine/target_session.hh"

namespace xipc {

Result<void> TargetSession::send_reply(std::uint32_t seqno, const ArgsWriter& values) {
  if (unsent_bytes() + full_reply_size(values) >
      std::min(FrameStarts::spacing, limits().max_frame_bytes)) [[unlikely]] {
    return send_uncommon_reply(seqno, values);
  }
  ++tally().answered;
  writer_.write(output(), seqno, values);
  return {};
}

/// It needs no test against the frame limit, which the longer request has passed.
void TargetSession::send_empty_reply(std::uint32_t seqno) {
  if (unsent_bytes() >= FrameStarts::spacing) [[unlikely]] {
    std::ignore = send_uncommon_reply(seqno, {});
    return;
  }
  ++tally().answered;
  writer_.write(output(), seqno, {});
}

[[gnu::noinline]] Result<void> TargetSession::send_uncommon_reply(std::uint32_t seqno,
                                                                  const ArgsWriter& values) {
  if (const std::size_t size = full_reply_size(values); size > limits().max_frame_bytes) {
    warn_about_peer("large frames", "asked for a reply that is over the frame limit");
    return command_failed(fmt::format("the reply has {} bytes, over the limit of {}", size,
                                      limits().max_frame_bytes));
  }
  const std::size_t unsent_before = unsent_bytes();
  ++tally().answered;
  writer_.write(output(), seqno, values);
  note_long_output(unsent_before);
  return {};
}

void TargetSession::send_error(std::uint32_t seqno, const Error& error) {
  ++tally().answered;
  ++tally().errors;
  context().observers.totals.errors_served.add(error.code);
  if (error.code == ErrorCode::bad_args || error.code == ErrorCode::no_such_method) {
    warn_about_peer("bad calls", "made a bad call: " + excerpt(error.note));
  }
  queue_error(seqno, error);
}

void TargetSession::queue_error(std::uint32_t seqno, const Error& error) {
  const std::size_t unsent_before = unsent_bytes();
  const auto note = std::string_view(error.note).substr(0, limits().max_frame_bytes / 2);
  const FrameHeader header = failure_header(seqno, error.code, note);
  store_failure(queue_output(header.frame_size()), header, note);
  note_long_output(unsent_before);
}

void TargetSession::queue_stale_key(std::string_view keyed_name) {
  if (caller_ != Caller::greeted || keyed_name.size() > limits().max_frame_bytes / 2) return;
  const FrameHeader header{.type = FrameType::forget_key,
                           .note_size = static_cast<std::uint32_t>(keyed_name.size())};
  store_bytes(header.store(queue_output(header.frame_size())), bytes_of(keyed_name));
}

void TargetSession::answer_keepalive(std::uint32_t seqno) {
  FrameHeader header{.type = FrameType::keepalive_answer, .seqno = seqno};
  if (caller_ == Caller::greeted) {
    update_account();
    header.flags = agreement::our_features;
    if (context().budget.is_crowded()) header.flags |= agreement::crowded;
  }
  header.store(queue_output(FrameHeader::size));
}

/// Deferred answers can come without end before the next turn, so the budget hears of each.
void TargetSession::note_long_output(std::size_t unsent_before) {
  if (unsent_bytes() <= FrameStarts::spacing) return;
  frame_starts_.note(stream().bytes_out() + unsent_before, stream().bytes_out());
  update_account();
  context().budget.review_if_grown();
}

Budget::Use TargetSession::use() const {
  if (!is_open()) return {.held = port_->unanswered(), .buffered = unsent_bytes()};
  return {.held = port_->unanswered(),
          .buffered = unsent_bytes() + std::max(stream().unused_input(), large_frame_),
          .is_reading_large_frame = large_frame_ != 0};
}

/// A caller that wakes up reads why, unless it is in the middle of a reply too large to keep.
void TargetSession::evict() {
  const std::size_t begun = std::min(channel().bytes_begun(), unsent_bytes());
  const std::size_t kept =
      begun + frame_starts_.least_to_keep(stream().bytes_out() + begun, unsent_bytes() - begun);
  if (!is_open() || kept > limits().max_queued_bytes) {
    Session::evict();
    return;
  }
  const std::string reason = reason_for_eviction();
  warn_about_peer("stalled callers", reason);
  port_->disconnect();
  cut_short(kept);
  const std::string message = refusal_message("the caller " + reason);
  store_bytes(queue_output(message.size()), bytes_of(message));
  update_account();
}

}  // namespace xipc
