#include "libxipc/engine/target_session.hh"

#include <fmt/format.h>

#include <algorithm>

namespace xipc {
namespace {

std::size_t full_reply_size(const ArgsWriter& values) {
  return FrameHeader::size + args_header_size + values.size;
}

/// XORP's callers wait for ever on a reply with no argument list, so even a failure has one.
FrameHeader error_header(std::uint32_t seqno, ErrorCode code, std::string_view note) {
  return {.type = FrameType::response,
          .seqno = seqno,
          .payload_size = args_header_size,
          .code = code,
          .note_size = static_cast<std::uint32_t>(note.size())};
}

void store_error(std::uint8_t* out, const FrameHeader& header, std::string_view note) {
  store_args_header(store_bytes(header.store(out), bytes_of(note)), 0);
}

}  // namespace

TargetSession::TargetSession(std::shared_ptr<SessionContext> context,
                             std::unique_ptr<Channel> channel, std::string_view family,
                             std::shared_ptr<Dispatcher> dispatcher)
    : Session(std::move(context), std::move(channel), family),
      dispatcher_(std::move(dispatcher)),
      port_(new ReplyPort(dispatcher_, *this, peer())) {}

std::string TargetSession::refusal_message(const std::string& reason) {
  const FrameHeader header = error_header(0, ErrorCode::no_room, reason);
  std::string frame(header.frame_size(), '\0');
  store_error(reinterpret_cast<std::uint8_t*>(frame.data()), header, reason);
  return frame;
}

void TargetSession::wind_down() {
  winding_down_ = true;
  last_method_ = nullptr;
  on_serviced();
}

void TargetSession::on_serviced() {
  if (winding_down_ && !owes_replies()) finish();
}

bool TargetSession::is_full() const { return !has_room_for_call(); }

void TargetSession::shed_excess() {
  is_shedding_ = has_shed_this_tick_ = true;
  request_service();
}

/// Reading goes on until a call must wait, so that a caller that is merely at a limit still has its
/// keepalives answered.
bool TargetSession::accepts_input() const {
  if (key_wait_) return false;
  return call_must_wait_ ? can_take_call() : unsent_bytes() < limits().max_queued_bytes;
}

inline bool TargetSession::can_take_call() const {
  return has_room_for_call() || (is_shedding_ && unsent_bytes() < limits().max_queued_bytes);
}

inline bool TargetSession::has_room_for_call() const {
  return port_->unanswered_calls() < limits().max_queued_calls &&
         unsent_bytes() + port_->unanswered_bytes() < limits().max_queued_bytes &&
         (port_->unanswered_calls() + 1) * expected_reply_size_ <= limits().max_frame_bytes;
}

std::size_t TargetSession::consume(Bytes input) {
  Reader in = Reader::over(input);
  call_must_wait_ = false;
  while (in.left() >= CompactHeader::size && may_go_on()) {
    const bool is_compact =
        CompactHeader::starts(in.at, CompactHeader::Marker::request) && !last_xrl_.empty();
    const std::size_t taken = is_compact ? take_compact_frame(in) : take_full_frame(in);
    if (taken == 0) break;
    in.at += taken;
    flush_if_halfway(in.left());
  }
  return input.size() - in.left();
}

inline std::size_t TargetSession::take_compact_frame(const Reader& in) {
  const CompactHeader header = CompactHeader::load(in.at);
  sends_compact_frames_ = true;
  if (header.frame_size() > limits().max_frame_bytes) [[unlikely]] {
    refuse_large_frame(header.seqno, header.frame_size());
    return 0;
  }
  if (!can_take_call()) [[unlikely]] {
    call_must_wait_ = true;
    return 0;
  }
  if (header.frame_size() > in.left()) return 0;
  const PackedArgs args = header.atoms(in.at, limits().max_list_nesting);
  return handle_call(header.seqno, last_xrl_, args) ? header.frame_size() : 0;
}

std::size_t TargetSession::take_full_frame(const Reader& in) {
  if (in.left() < FrameHeader::size) return 0;
  FrameHeader header;
  if (!header.load(in.at) || header.type == FrameType::response) [[unlikely]] {
    // Earlier requests keep their replies, and the stranger gets not a byte more.
    warn_about_peer("bad frames", "sent something that is not a request");
    finish();
    return 0;
  }
  if (header.frame_size() > limits().max_frame_bytes) [[unlikely]] {
    refuse_large_frame(header.seqno, header.frame_size());
    return 0;
  }
  if (!can_take_call() && (header.type == FrameType::request || !accepts_input())) [[unlikely]] {
    call_must_wait_ = header.type == FrameType::request;
    return 0;
  }
  if (header.frame_size() > in.left()) return 0;

  if (!is_xorp_caller_) is_xorp_caller_ = header.seqno == 0;
  if (header.type == FrameType::request) [[likely]] {
    const Bytes payload{in.at + FrameHeader::size + header.note_size, header.payload_size};
    if (!handle_request(header.seqno, payload)) return 0;
  } else if (header.type == FrameType::keepalive && keepalives_answered_early_ != 0) {
    --keepalives_answered_early_;
  } else if (header.type == FrameType::keepalive) {
    answer_keepalive(header.seqno);
  }
  return header.frame_size();
}

inline bool TargetSession::handle_request(std::uint32_t seqno, Bytes payload) {
  PackedArgs args;
  std::string_view xrl;
  if (!open_payload(payload, limits().max_list_nesting, args) || !take_request_xrl(args, xrl))
      [[unlikely]] {
    remember({});
    refuse_call(seqno, {}, {},
                bad_args("the request is not an argument list that starts with its XRL"));
    return true;
  }
  if (xrl != last_xrl_) remember(xrl);
  return handle_call(seqno, xrl, args);
}

void TargetSession::remember(std::string_view xrl) {
  last_xrl_ = xrl.size() <= CompactHeader::longest_xrl ? xrl : "";
  last_method_ = nullptr;
}

/// False, with nothing done, if the call must wait for its key.
[[gnu::always_inline]] inline bool TargetSession::handle_call(std::uint32_t seqno,
                                                              std::string_view xrl,
                                                              const PackedArgs& args) {
  if (is_shedding_ && !has_room_for_call()) [[unlikely]] {
    shed_call(seqno, xrl, args);
    return true;
  }
  MethodRecord* const method = last_method_ != nullptr ? last_method_ : look_up(xrl);
  if (method == nullptr || method->handler == nullptr) [[unlikely]] {
    return refuse_or_await_key(seqno, xrl, args);
  }
  ++tally().calls;
  port_->dispatch(*method, seqno, args);
  spend(method->weight);
  return true;
}

void TargetSession::shed_call(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args) {
  has_shed_this_tick_ = true;
  refuse_call(seqno, xrl, args,
              {ErrorCode::no_room, "the target is full, and waits for its caller"});
}

MethodRecord* TargetSession::look_up(std::string_view xrl) {
  if (winding_down_) return nullptr;
  MethodRecord* const method = accepted_keys_.find(keyed_method_of(xrl), dispatcher_->keys());
  if (!last_xrl_.empty()) last_method_ = method;
  return method;
}

bool TargetSession::refuse_or_await_key(std::uint32_t seqno, std::string_view xrl,
                                        const PackedArgs& args) {
  const std::string_view keyed_name = keyed_method_of(xrl);
  if (winding_down_) {
    refuse_call(seqno, xrl, args, transport_failed("the target is shutting down"));
  } else if (dispatcher_->keys().is_expected(keyed_name)) {
    key_wait_ = dispatcher_->keys().on_arrival([this] {
      key_wait_.reset();
      request_service();
    });
  } else {
    refuse_call(
        seqno, xrl, args,
        {ErrorCode::no_such_method, excerpt(keyed_name) + " is not a method with a valid key"});
  }
  return !key_wait_;
}

void TargetSession::refuse_call(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args,
                                const Error& error) {
  ++tally().calls;
  port_->refuse(keyed_method_of(xrl), seqno, args, error);
}

Result<void> TargetSession::send_reply(std::uint32_t seqno, const ArgsWriter& values) {
  if (unsent_bytes() + full_reply_size(values) > limits().max_frame_bytes ||
      !dispatcher_->is_running(*port_)) [[unlikely]] {
    return send_uncommon_reply(seqno, values);
  }
  queue_reply(seqno, values);
  return {};
}

/// One that may not fit, or was deferred.
[[gnu::noinline]] Result<void> TargetSession::send_uncommon_reply(std::uint32_t seqno,
                                                                  const ArgsWriter& values) {
  const std::size_t frame_size = full_reply_size(values);
  if (frame_size > limits().max_frame_bytes) {
    warn_about_peer("large frames", "asked for a reply that is over the frame limit");
    return command_failed(fmt::format("the reply has {} bytes, over the limit of {}", frame_size,
                                      limits().max_frame_bytes));
  }
  if (would_overflow(frame_size)) {
    warn_about_peer("discarded replies", "has too much to read, so replies are discarded");
    return command_failed("the reply was discarded, as those unread are past max_queued_bytes");
  }
  if (!dispatcher_->is_running(*port_)) {
    expected_reply_size_ = std::max(expected_reply_size_, frame_size);
    largest_deferred_reply_this_tick_ = std::max(largest_deferred_reply_this_tick_, frame_size);
  }
  queue_reply(seqno, values);
  return {};
}

[[gnu::always_inline]] inline void TargetSession::queue_reply(std::uint32_t seqno,
                                                              const ArgsWriter& values) {
  ++tally().answered;
  if (sends_compact_frames_ && CompactHeader::fits(values)) {
    CompactHeader::store_frame(queue_output(CompactHeader::size + values.size),
                               CompactHeader::Marker::response, seqno, values);
    return;
  }
  const FrameHeader header{
      .type = FrameType::response,
      .seqno = seqno,
      .payload_size = static_cast<std::uint32_t>(args_header_size + values.size)};
  values.write_to(store_args_header(header.store(queue_output(header.frame_size())), values.count));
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
  context().observers.totals.errors_served.add(error.code);
  if (error.code == ErrorCode::bad_args || error.code == ErrorCode::no_such_method) {
    warn_about_peer("bad calls", "made a bad call: " + excerpt(error.note));
  }
  queue_error(seqno, error);
}

void TargetSession::queue_error(std::uint32_t seqno, const Error& error) {
  constexpr std::size_t short_note = 128;
  const std::string_view note =
      std::string_view(error.note)
          .substr(0, would_overflow(error.note.size()) ? short_note : limits().max_frame_bytes / 2);
  const FrameHeader header = error_header(seqno, error.code, note);
  store_error(queue_output(header.frame_size()), header, note);
}

void TargetSession::refuse_large_frame(std::uint32_t seqno, std::uint64_t frame_size) {
  const std::string what = fmt::format("a frame of {} bytes, over the limit of {}", frame_size,
                                       limits().max_frame_bytes);
  warn_about_peer("large frames", "sent " + what);
  queue_error(seqno, bad_args("the request is " + what));
  finish();
}

}  // namespace xipc
