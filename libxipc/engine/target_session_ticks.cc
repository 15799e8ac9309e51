// What a target's session does as time passes: it judges the caller, and shows that it lives.

#include <fmt/format.h>

#include <algorithm>

#include "libxipc/engine/target_session.hh"

namespace xipc {

void TargetSession::on_tick(Duration elapsed) {
  port_->trim();
  const bool wrote = idle_time_.tick(elapsed, quiet_time(), stream().bytes_out());

  // A short pause is how any burst is paced, so only one that lasts is worth a line.
  const Duration lasting = 2 * limits().tick_period();
  if (is_open() && !accepts_input() && quiet_time() >= lasting &&
      quiet_time() - elapsed < lasting) {
    warn_of_pause();
  }

  if (stream().bytes_in() == 0 && has_expired(idle_time_.get(), limits().handshake_timeout) &&
      drop_silent_peer("silent callers", "connected and sent nothing")) {
    return;
  }
  if (has_expired(idle_time_.get(), limits().idle_timeout) &&
      drop_silent_peer("dead peers", stream().is_write_blocked() ? "does not read its replies"
                                                                 : "has gone quiet")) {
    return;
  }
  const bool is_behind = !accepts_input() || (has_waiting_input() && !wrote);
  if ((is_open() ? is_behind : owes_replies()) && unsent_bytes() == 0) show_life();
  if (is_open() && caller_ == Caller::greeted && has_waiting_input() && waiting_frame_ != 0 &&
      owes_replies()) {
    look_for_calls_given_up();
  }
}

/// That news may be what would free the budget, and is stuck behind the call that waits for it.
void TargetSession::look_for_calls_given_up() {
  // A large frame is read only with the budget's leave.
  const std::size_t frame = account().may_read_frame(waiting_frame_) ? waiting_frame_ : 0;
  for_each_full_frame(read_ahead(frame + account().allowance().unsent),
                      [this](const FrameHeader& header) {
                        if (header.type == FrameType::give_up) handle_news(header);
                      });
}

void TargetSession::warn_of_pause() {
  const Load held = port_->unanswered();
  std::string_view cause = "max_queued_bytes or max_buffered_bytes";
  if (key_wait_) cause = "a method that the finder has yet to confirm";
  if (waiting_frame_ != 0) cause = "max_held_calls, max_held_bytes or max_buffered_bytes";
  warn_about_peer("paused callers",
                  fmt::format("is paused at {}, with {} calls of {} bytes unanswered and {} bytes "
                              "of replies unread",
                              cause, held.calls, held.bytes, unsent_bytes()));
}

/// The caller's keepalives are stuck behind calls that we have yet to take. Ours accept an answer
/// that they did not ask for, and over TCP only such a write can tell a caller that has died from
/// one that has half-closed. XORP's would hang up, so we look ahead for its questions.
void TargetSession::show_life() {
  if (!is_open() || caller_ != Caller::xorp) {
    answer_keepalive(0);
    return;
  }
  std::size_t keepalives = 0;
  for_each_full_frame(read_ahead(account().allowance().unsent), [&](const FrameHeader& header) {
    if (header.type == FrameType::keepalive && ++keepalives > keepalives_answered_early_) {
      keepalives_answered_early_ = keepalives;
      answer_keepalive(header.seqno);
    }
  });
}

Duration TargetSession::time_to_next_check() const {
  if (owes_replies() || stream().bytes_in() == 0) return {};
  return time_left(idle_time_.get(), limits().idle_timeout) - limits().tick_period();
}

}  // namespace xipc
