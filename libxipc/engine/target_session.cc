#include "libxipc/engine/target_session.hh"

#include <fmt/format.h>

#include <algorithm>

#include "libxipc/engine/agreement.hh"

namespace xipc {

TargetSession::TargetSession(std::shared_ptr<SessionContext> context,
                             std::unique_ptr<Channel> channel, std::string_view family,
                             std::shared_ptr<Dispatcher> dispatcher)
    : Session(std::move(context), std::move(channel), family),
      dispatcher_(std::move(dispatcher)),
      port_(new ReplyPort(dispatcher_, *this, peer())),
      methods_(*dispatcher_, [this](std::string_view keyed_name) { queue_stale_key(keyed_name); }) {
}

std::string TargetSession::refusal_message(const std::string& reason) {
  const FrameHeader header = failure_header(0, ErrorCode::no_room, reason);
  std::string frame(header.frame_size(), '\0');
  store_failure(reinterpret_cast<std::uint8_t*>(frame.data()), header, reason);
  return frame;
}

void TargetSession::wind_down() {
  methods_.close();
  on_serviced();
}

void TargetSession::on_serviced() {
  if (methods_.is_closed() && !owes_replies()) finish();
}

void TargetSession::on_closed(const Error* /*reason*/) {
  budget_wait_.cancel();
  port_->disconnect();
}

/// Reading goes on until a call must wait, so that a caller that is merely at a limit can still
/// give calls up, and has its keepalives answered.
bool TargetSession::accepts_input() const {
  if (key_wait_) return false;
  if (unsent_bytes() == 0 && waiting_frame_ == 0) return true;
  const Budget::Allowance allowance = account().allowance();
  return unsent_bytes() < allowance.unsent &&
         (waiting_frame_ == 0 || (port_->unanswered().is_below(allowance.held) &&
                                  account().may_read_frame(waiting_frame_)));
}

std::size_t TargetSession::consume(Bytes input) {
  Reader in = Reader::over(input);
  allowance_ = account().allowance();
  is_overrun_ = context().budget.is_overrun_by(context().abandoned, port_->has_abandoned_calls());
  waiting_frame_ = large_frame_ = 0;
  budget_wait_.cancel();
  while (in.left() >= ShortHeader::size && may_go_on()) {
    const std::size_t taken = ShortHeader::starts(in.at, ShortHeader::Marker::request)
                                  ? take_short_frame(in)
                                  : take_full_frame(in);
    if (taken == 0) break;
    in.at += taken;
    flush_if_halfway(in.left());
  }
  return input.size() - in.left();
}

[[gnu::always_inline]] inline std::size_t TargetSession::take_short_frame(const Reader& in) {
  const ShortHeader header = ShortHeader::load(in.at);
  CalledMethods::Bound* const bound = methods_.find_bound(header.number);
  if (bound == nullptr) [[unlikely]] {
    return stop_at_nonsense();
  }
  if (!admit_frame(header.seqno, header.frame_size(), true, in)) return 0;
  const PackedArgs args = header.values(in.at, bound->labels, limits().max_list_nesting);
  return handle_call(header.seqno, methods_.find(*bound), bound->xrl, args) ? header.frame_size()
                                                                            : 0;
}

/// Earlier requests keep their replies, and the stranger gets not a byte more.
std::size_t TargetSession::stop_at_nonsense() {
  warn_about_peer("bad frames", "sent something that is not a request");
  finish();
  return 0;
}

std::size_t TargetSession::take_full_frame(Reader in) {
  if (in.left() < FrameHeader::size) return 0;
  FrameHeader header;
  if (!header.load(in.at) || !is_expected(header.type)) [[unlikely]] {
    return stop_at_nonsense();
  }
  if (caller_ == Caller::unknown) [[unlikely]] {
    note_first_frame(header.seqno);
  }
  const bool is_call = header.type == FrameType::request;
  if (!admit_frame(header.seqno, header.frame_size(), is_call, in)) return 0;
  if (is_call) [[likely]] {
    const Bytes payload{in.at + FrameHeader::size + header.note_size, header.payload_size};
    if (!handle_request(header.seqno, payload)) return 0;
  } else if (header.type != FrameType::bind) {
    handle_news(header);
  } else if (methods_.bind(header, in.at, context().joined_atoms)) {
    writer_.follow_binding();
  } else {
    return stop_at_nonsense();
  }
  return header.frame_size();
}

inline bool TargetSession::is_expected(FrameType type) const {
  return type <= FrameType::request ||
         ((type == FrameType::give_up || type == FrameType::bind) && caller_ == Caller::greeted);
}

void TargetSession::note_first_frame(std::uint32_t seqno) {
  if (seqno == agreement::first_seqno) {
    caller_ = Caller::greeted;
    answer_keepalive(seqno);
  } else {
    caller_ = seqno == 0 ? Caller::xorp : Caller::other;
  }
}

[[gnu::always_inline]] inline bool TargetSession::admit_frame(std::uint32_t seqno,
                                                              std::uint64_t size, bool is_call,
                                                              const Reader& in) {
  if (size <= std::min({in.left(), Budget::small_frame, limits().max_frame_bytes}) &&
      unsent_bytes() < allowance_.unsent && port_->unanswered().is_below(allowance_.held))
      [[likely]] {
    return true;
  }
  return admit_uncommon_frame(seqno, size, is_call, size <= in.left());
}

[[gnu::noinline]] bool TargetSession::admit_uncommon_frame(std::uint32_t seqno, std::uint64_t size,
                                                           bool is_call, bool is_whole) {
  if (size > limits().max_frame_bytes) {
    const std::string what =
        fmt::format("a frame of {} bytes, over the limit of {}", size, limits().max_frame_bytes);
    warn_about_peer("large frames", "sent " + what);
    queue_error(seqno, bad_args("the request is " + what));
    finish();
    return false;
  }
  allowance_ = account().allowance();
  if (unsent_bytes() >= allowance_.unsent) return false;
  if ((is_call && !port_->unanswered().is_below(allowance_.held)) ||
      !account().may_read_frame(size)) {
    waiting_frame_ = size;
    budget_wait_ = context().budget.on_relief([this] {
      if (accepts_input()) request_service();
    });
    return false;
  }
  if (!is_whole && size > Budget::small_frame) large_frame_ = size;
  return is_whole;
}

void TargetSession::handle_news(const FrameHeader& header) {
  if (header.type == FrameType::give_up && port_->give_up(header.seqno)) {
    ++tally().answered;
    queue_error(header.seqno, {ErrorCode::timed_out});
  } else if (header.type == FrameType::keepalive && keepalives_answered_early_ != 0) {
    --keepalives_answered_early_;
  } else if (header.type == FrameType::keepalive) {
    answer_keepalive(header.seqno);
  }
}

inline bool TargetSession::handle_request(std::uint32_t seqno, Bytes payload) {
  PackedArgs args;
  std::string_view xrl;
  if (!open_payload(payload, limits().max_list_nesting, args) || !take_request_xrl(args, xrl))
      [[unlikely]] {
    refuse_call(seqno, {}, {},
                bad_args("the request is not an argument list that starts with its XRL"));
    return true;
  }
  return handle_call(seqno, methods_.find(xrl), xrl, args);
}

[[gnu::always_inline]] inline bool TargetSession::handle_call(std::uint32_t seqno,
                                                              MethodRecord* method,
                                                              std::string_view xrl,
                                                              const PackedArgs& args) {
  if (method == nullptr) [[unlikely]] {
    return refuse_or_await_key(seqno, xrl, args);
  }
  if (is_overrun_ && method->counters.queued() != 0) [[unlikely]] {
    refuse_for_abandoned_calls(seqno, xrl, args);
    return true;
  }
  ++tally().calls;
  port_->dispatch(*method, seqno, args);
  spend(method->weight);
  return true;
}

bool TargetSession::refuse_or_await_key(std::uint32_t seqno, std::string_view xrl,
                                        const PackedArgs& args) {
  const std::string_view keyed_name = keyed_method_of(xrl);
  if (methods_.is_closed()) {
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

void TargetSession::refuse_for_abandoned_calls(std::uint32_t seqno, std::string_view xrl,
                                               const PackedArgs& args) {
  constexpr std::string_view reason =
      "handlers keep as many calls that were given up as max_held_calls or max_held_bytes allows";
  warn_about_peer("calls given up", fmt::format("is refused, as {}", reason));
  refuse_call(seqno, xrl, args, {ErrorCode::no_room, std::string(reason)});
}

void TargetSession::refuse_call(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args,
                                const Error& error) {
  ++tally().calls;
  port_->refuse(keyed_method_of(xrl), seqno, args, error);
}

}  // namespace xipc
