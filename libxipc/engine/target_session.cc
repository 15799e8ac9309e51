#include "libxipc/engine/target_session.hh"

#include <fmt/core.h>

#include <algorithm>

namespace xipc {

TargetSession::TargetSession(std::shared_ptr<SessionContext> context,
                             std::unique_ptr<Channel> channel, std::string_view family,
                             std::shared_ptr<Dispatcher> dispatcher)
    : Session(std::move(context), std::move(channel), family),
      dispatcher_(std::move(dispatcher)),
      port_(new ReplyPort(dispatcher_, *this, peer())) {}

void TargetSession::refuse(const std::string& reason) {
  queue_error(0, {ErrorCode::no_room, reason});
  set_events({.established = [this] { finish(); }});
}

void TargetSession::wind_down() {
  winding_down_ = true;
  last_method_ = nullptr;
  if (!owes_replies()) finish();
}

/// Reading goes on until a call must wait, so that a caller that is merely at a limit still has its
/// keepalives answered.
inline bool TargetSession::accepts_input() const {
  return call_must_wait_ ? has_room_for_call() : unsent_bytes() < limits().max_queued_bytes;
}

inline bool TargetSession::has_room_for_call() const {
  return port_->unanswered_calls() < limits().max_queued_calls &&
         unsent_bytes() + port_->unanswered_bytes() < limits().max_queued_bytes &&
         (port_->unanswered_calls() + 1) * expected_reply_size_ <= limits().max_frame_bytes;
}

std::size_t TargetSession::consume(Bytes input) {
  Reader in = Reader::over(input);
  call_must_wait_ = false;
  while (in.left() >= FrameHeader::size && may_go_on()) {
    FrameHeader header;
    if (!header.load(in.at) || header.type == FrameType::response) [[unlikely]] {
      // Earlier requests keep their replies, and the stranger gets not a byte more.
      warn_about_peer("bad frames", "sent something that is not a request");
      finish();
    } else if (header.frame_size() > limits().max_frame_bytes) [[unlikely]] {
      refuse_large_frame(header);
    } else if (!has_room_for_call() && (header.type == FrameType::request || !accepts_input()))
        [[unlikely]] {
      call_must_wait_ = header.type == FrameType::request;
      break;
    } else if (header.frame_size() > in.left()) {
      break;
    } else {
      if (header.type == FrameType::request) [[likely]] {
        handle_request(header.seqno,
                       {in.at + FrameHeader::size + header.note_size, header.payload_size});
      } else if (header.type == FrameType::keepalive) {
        FrameHeader{.type = FrameType::keepalive_answer, .seqno = header.seqno}.store(
            queue_output(FrameHeader::size));
      }
      in.at += header.frame_size();
      flush_if_halfway(in.left());
    }
  }
  return input.size() - in.left();
}

inline void TargetSession::handle_request(std::uint32_t seqno, Bytes payload) {
  ++tally().calls;
  PackedArgs args;
  std::string_view xrl;
  if (!open_payload(payload, limits().max_list_nesting, args) || !take_request_xrl(args, xrl))
      [[unlikely]] {
    send_error(seqno, bad_args("the request is not an argument list that starts with its XRL"));
    return;
  }
  MethodRecord* const method = xrl == last_xrl_ ? last_method_ : look_up(xrl);
  if (method == nullptr || method->handler == nullptr) [[unlikely]] {
    refuse_call(seqno, xrl);
    return;
  }
  if (tap_) [[unlikely]] {
    tap_->on_request(seqno, method->name, args);
  }
  port_->dispatch(*method, seqno, args);
  spend(method->weight);
}

void TargetSession::refuse_call(std::uint32_t seqno, std::string_view xrl) {
  send_error(seqno, winding_down_ ? transport_failed("the target is shutting down")
                                  : Error{ErrorCode::no_such_method,
                                          excerpt(keyed_method_of(xrl)) +
                                              " is not a method with a valid key"});
}

MethodRecord* TargetSession::look_up(std::string_view xrl) {
  if (winding_down_) return nullptr;
  constexpr std::size_t longest_remembered = 1024;
  const std::string_view keyed_name = keyed_method_of(xrl);
  MethodRecord* method = nullptr;
  if (auto* proven = find_in(proven_keys_, keyed_name)) {
    method = *proven;
  } else {
    method = dispatcher_->find_keyed(keyed_name);
    if (method == nullptr) return nullptr;
    proven_keys_.emplace(keyed_name, method);
  }
  if (xrl.size() <= longest_remembered) {
    last_xrl_ = xrl;
    last_method_ = method;
  }
  return method;
}

void TargetSession::send_reply(std::uint32_t seqno, const ArgsWriter& values) {
  const std::size_t frame_size = FrameHeader::size + args_header_size + values.size;
  if (unsent_bytes() + frame_size > limits().max_frame_bytes) [[unlikely]] {
    if (const auto room = check_room_for_reply(frame_size); !room) {
      send_error(seqno, room.error());
      return;
    }
  }
  if (!dispatcher_->is_running(*port_)) {
    expected_reply_size_ = std::max(expected_reply_size_, frame_size);
    largest_deferred_reply_this_tick_ = std::max(largest_deferred_reply_this_tick_, frame_size);
  }
  const FrameHeader header{
      .type = FrameType::response,
      .seqno = seqno,
      .payload_size = static_cast<std::uint32_t>(args_header_size + values.size)};
  values.write_to(store_args_header(header.store(queue_output(frame_size)), values.count));
  ++tally().answered;
  if (tap_) [[unlikely]] {
    tap_->on_answer(seqno, {.values = Args(values).view().packed()});
  }
}

Result<void> TargetSession::check_room_for_reply(std::size_t frame_size) {
  if (frame_size > limits().max_frame_bytes) {
    warn_about_peer("large frames", "asked for a reply that is over the frame limit");
    return command_failed(fmt::format("the reply has {} bytes, over the limit of {}", frame_size,
                                      limits().max_frame_bytes));
  }
  if (would_overflow(frame_size)) {
    warn_about_peer("discarded replies", "has too much to read, so replies are discarded");
    return command_failed("the reply was discarded, as those unread are past max_queued_bytes");
  }
  return {};
}

/// The ceiling is a frame and twice `max_queued_bytes`, which only deferred answers can reach.
bool TargetSession::would_overflow(std::size_t frame_size) const {
  const std::size_t total = unsent_bytes() + frame_size;
  return total > limits().max_frame_bytes &&
         (total - limits().max_frame_bytes) / 2 > limits().max_queued_bytes;
}

void TargetSession::send_error(std::uint32_t seqno, const Error& error) {
  ++tally().answered;
  ++tally().errors;
  if (error.code == ErrorCode::bad_args || error.code == ErrorCode::no_such_method) {
    warn_about_peer("bad calls", "made a bad call: " + excerpt(error.note));
  }
  if (tap_) tap_->on_answer(seqno, {.error = &error});
  queue_error(seqno, error);
}

void TargetSession::queue_error(std::uint32_t seqno, const Error& error) {
  constexpr std::size_t short_note = 128;
  const std::string_view note =
      std::string_view(error.note)
          .substr(0, would_overflow(error.note.size()) ? short_note : limits().max_frame_bytes / 2);
  // XORP's callers wait for ever on a reply with no argument list, so even a failure has one.
  const FrameHeader header{.type = FrameType::response,
                           .seqno = seqno,
                           .payload_size = args_header_size,
                           .code = error.code,
                           .note_size = static_cast<std::uint32_t>(note.size())};
  store_args_header(store_bytes(header.store(queue_output(header.frame_size())), bytes_of(note)),
                    0);
}

void TargetSession::refuse_large_frame(const FrameHeader& header) {
  const std::string what = fmt::format("a frame of {} bytes, over the limit of {}",
                                       header.frame_size(), limits().max_frame_bytes);
  warn_about_peer("large frames", "sent " + what);
  queue_error(header.seqno, bad_args("the request is " + what));
  finish();
}

void TargetSession::on_tick(Duration elapsed) {
  // A caller that is getting replies has no reason to send keepalives.
  const bool wrote =
      std::exchange(bytes_out_at_last_tick_, counters().bytes_out) != counters().bytes_out;
  idle_time_ = wrote ? Duration{} : std::min(idle_time_ + elapsed, quiet_time() - elapsed);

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

  if (counters().bytes_in == 0 && has_expired(idle_time_, limits().handshake_timeout)) {
    drop_peer("silent callers", "connected and sent nothing");
  } else if (has_expired(idle_time_, limits().idle_timeout)) {
    drop_peer("dead peers", is_write_blocked() ? "does not read its replies" : "has gone quiet");
  } else if ((is_open() ? !accepts_input() : owes_replies()) && unsent_bytes() == 0 &&
             largest_recent_reply == 0) {
    // While our handlers hold us up we cannot see the caller's keepalives, so we answer unasked.
    // Over TCP, only a write can tell a caller that has died from one that has half-closed.
    FrameHeader{.type = FrameType::keepalive_answer}.store(queue_output(FrameHeader::size));
  }
}

Duration TargetSession::time_to_next_check() const {
  if (owes_replies() || counters().bytes_in == 0) return {};
  return time_left(idle_time_, limits().idle_timeout) - limits().tick_period();
}

}  // namespace xipc
