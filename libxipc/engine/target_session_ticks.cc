// What a target's session does as time passes: it judges the caller, and shows that it lives.

#include <fmt/format.h>

#include <algorithm>

#include "libxipc/engine/target_session.hh"

namespace xipc {

void TargetSession::on_tick(Duration elapsed) {
  // A caller that is getting replies has no reason to send keepalives.
  const bool wrote =
      std::exchange(bytes_out_at_last_tick_, counters().bytes_out) != counters().bytes_out;
  idle_time_ = wrote ? Duration{} : std::min(idle_time_ + elapsed, quiet_time() - elapsed);

  is_shedding_ = std::exchange(has_shed_this_tick_, false);

  // The calls that are held may be waiting for one that we have not read, so a guess must not last.
  const std::size_t largest_recent_reply = std::exchange(largest_deferred_reply_this_tick_, 0);
  if (call_must_wait_ && largest_recent_reply < expected_reply_size_) {
    expected_reply_size_ = largest_recent_reply;
    request_service();
  }

  // A short pause is how any burst is paced, so only one that lasts is worth a line.
  const Duration lasting = 2 * limits().tick_period();
  if (is_open() && !accepts_input() && quiet_time() >= lasting &&
      quiet_time() - elapsed < lasting) {
    warn_about_peer(
        "paused callers",
        fmt::format("is paused, with {} calls unanswered and {} bytes of replies unread",
                    port_->unanswered_calls(), unsent_bytes()));
  }

  if (counters().bytes_in == 0 && has_expired(idle_time_, limits().handshake_timeout) &&
      drop_silent_peer("silent callers", "connected and sent nothing")) {
    return;
  }
  if (has_expired(idle_time_, limits().idle_timeout) &&
      drop_silent_peer("dead peers",
                       is_write_blocked() ? "does not read its replies" : "has gone quiet")) {
    return;
  }
  const bool is_behind = !accepts_input() || (has_waiting_input() && !call_must_wait_ && !wrote);
  if ((is_open() ? is_behind : owes_replies()) && unsent_bytes() == 0 &&
      largest_recent_reply == 0) {
    show_life();
  }
}

/// The caller's keepalives are stuck behind calls that we have yet to take. Ours accept an answer
/// that they did not ask for, and over TCP only such a write can tell a caller that has died from
/// one that has half-closed. XORP's would hang up, so we look ahead for its questions.
void TargetSession::show_life() {
  if (!is_open() || is_xorp_caller_ != true) {
    answer_keepalive(0);
    return;
  }
  Reader in = Reader::over(read_ahead(limits().max_queued_bytes));
  std::size_t keepalives = 0;
  for (FrameHeader header;
       in.left() >= FrameHeader::size && header.load(in.at) && header.frame_size() <= in.left();
       in.at += header.frame_size()) {
    if (header.type == FrameType::keepalive && ++keepalives > keepalives_answered_early_) {
      keepalives_answered_early_ = keepalives;
      answer_keepalive(header.seqno);
    }
  }
}

void TargetSession::answer_keepalive(std::uint32_t seqno) {
  FrameHeader{.type = FrameType::keepalive_answer, .seqno = seqno}.store(
      queue_output(FrameHeader::size));
}

Duration TargetSession::time_to_next_check() const {
  if (owes_replies() || counters().bytes_in == 0) return {};
  return time_left(idle_time_, limits().idle_timeout) - limits().tick_period();
}

}  // namespace xipc
