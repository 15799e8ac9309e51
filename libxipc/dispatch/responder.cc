#include "libxipc/dispatch/responder.hh"

#include <fmt/format.h>

#include <exception>

#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/dispatch/held_calls.hh"

namespace xipc {
namespace {

Error never_answered() { return command_failed("the handler dropped the call without answering"); }

/// An error that names a method came from a call that the handler made, and is not the caller's.
Error for_caller(const Error& error) {
  const bool is_for_handlers = error.code == ErrorCode::bad_args ||
                               error.code == ErrorCode::command_failed ||
                               error.code == ErrorCode::no_room;
  return is_for_handlers && error.method.empty() ? error : command_failed(error.to_string());
}

}  // namespace

Error handler_threw(const std::exception_ptr& exception) {
  try {
    std::rethrow_exception(exception);
  } catch (const std::exception& thrown) {
    return command_failed(fmt::format("the handler threw: {}", thrown.what()));
  } catch (...) {
    return command_failed("the handler threw something that is not a std::exception");
  }
}

ReplyPort::ReplyPort(std::shared_ptr<Dispatcher> dispatcher, ReplySink& sink, const Peer& peer)
    : dispatcher_(std::move(dispatcher)),
      observers_(dispatcher_->context().observers),
      sink_(&sink),
      peer_(&peer),
      held_(std::make_unique<HeldCalls>()) {}

ReplyPort::~ReplyPort() = default;

void ReplyPort::dispatch(MethodRecord& method, std::uint32_t seqno, const PackedArgs& args) {
  const std::uint32_t observed = observers_.begin_served(method, *peer_, args);
  const std::uint64_t key = holds_any_ ? key_for(seqno) : seqno;
  const auto size = static_cast<std::uint32_t>(args.size());
  ++unanswered_.calls;
  unanswered_.bytes += size;
  ++method.counters.calls;
  method.counters.bytes_in += size;
  is_answer_due_ = true;
  running_key_ = key;

  const Dispatcher::Running running(*dispatcher_, *this);
  try {
    (*method.handler)(args, RawResponder(*this, {&method, key, size, observed}));
  } catch (...) {
    const Error error = handler_threw(std::current_exception());
    dispatcher_->context().logger.warn("handlers that threw",
                                       fmt::format("{}: {}", method.name, error.note));
    fail_dropped(error);
  }
  if (!dropped_.empty()) [[unlikely]] {
    fail_dropped(never_answered());
  }
  if (is_answer_due_) hold(key, size);
}

[[gnu::noinline]] std::uint64_t ReplyPort::key_for(std::uint32_t seqno) {
  return held_->contains(seqno) ? ++last_twin_ << 32 | seqno : seqno;
}

[[gnu::noinline]] HeldCall& ReplyPort::hold(std::uint64_t key, std::uint32_t request_size) {
  holds_any_ = true;
  return held_->try_emplace(key, HeldCall{request_size}).first->second;
}

void ReplyPort::refuse(std::string_view method, std::uint32_t seqno, const PackedArgs& args,
                       const Error& error) {
  observers_.note_refused(method, *peer_, args, error);
  sink_->send_error(seqno, error);
}

bool ReplyPort::give_up(std::uint32_t seqno) {
  HeldCall* const call = find_in(*held_, std::uint64_t{seqno});
  if (call == nullptr || std::exchange(call->is_given_up, true)) return false;
  unanswered_ = unanswered_ - Load{1, call->request_size};
  note_abandoned({1, call->request_size});
  tell_handler(seqno, *call);
  return true;
}

void ReplyPort::disconnect() {
  if (std::exchange(sink_, nullptr) == nullptr) return;
  departed_peer_ = std::make_unique<const Peer>(*peer_);
  peer_ = departed_peer_.get();
  note_abandoned(unanswered_);
  // If the router has gone, a callback is dropped at once, and may take responders with it.
  std::vector<std::uint64_t> listening;
  for (const auto& [key, call] : *held_) {
    if (call.on_given_up) listening.push_back(key);
  }
  for (const std::uint64_t key : listening) {
    if (HeldCall* const call = find_in(*held_, key)) tell_handler(key, *call);
  }
}

void ReplyPort::note_abandoned(const Load& calls) {
  Load& total = dispatcher_->context().abandoned;
  total = total + calls;
  abandoned_calls_ += calls.calls;
}

bool ReplyPort::is_given_up(const Ticket& ticket) const {
  const HeldCall* const call = find_in(*held_, ticket.key);
  return sink_ == nullptr || (call != nullptr && call->is_given_up);
}

void ReplyPort::on_given_up(const Ticket& ticket, UniqueFunction<void()> callback) {
  HeldCall& call = hold(ticket.key, ticket.request_size);
  const auto replaced = std::exchange(
      call.on_given_up, std::make_unique<UniqueFunction<void()>>(std::move(callback)));
  if (is_given_up(ticket)) tell_handler(ticket.key, call);
}

void ReplyPort::tell_handler(std::uint64_t key, HeldCall& call) {
  if (!call.on_given_up) return;
  dispatcher_->context().tasks.add(
      [self = boost::intrusive_ptr(this), key, callback = std::move(call.on_given_up)] {
        if (self->held_->contains(key)) (*callback)();
      });
}

void ReplyPort::trim() {
  constexpr std::size_t few = 1024;
  if (held_->bucket_count() <= few + (16 * held_->size())) return;
  dispatcher_->context().burst_memory.note_freed(held_->bucket_count());
  held_->rehash(0);
}

[[gnu::always_inline]] inline void ReplyPort::count_answer(const Ticket& ticket) {
  ++ticket.method->counters.answered;
  --unanswered_.calls;
  unanswered_.bytes -= ticket.request_size;
}

/// The result keeps the handler's callback, which may own the values that are being sent.
HeldCall ReplyPort::release(const Ticket& ticket) {
  if (ticket.key == running_key_) is_answer_due_ = false;
  HeldCall call;
  if (const auto found = held_->find(ticket.key); found != held_->end()) {
    call = std::move(found->second);
    held_->erase(found);
    holds_any_ = !held_->empty();
  }
  call.is_given_up |= sink_ == nullptr;
  if (call.is_given_up) {
    ++ticket.method->counters.answered;
    Load& abandoned = dispatcher_->context().abandoned;
    abandoned = abandoned - Load{1, ticket.request_size};
    --abandoned_calls_;
  } else {
    count_answer(ticket);
  }
  return call;
}

[[gnu::always_inline]] inline void ReplyPort::send_values(const Ticket& ticket,
                                                          const ArgsWriter& values,
                                                          bool is_wanted) {
  ticket.method->counters.bytes_out += values.size;
  if (is_wanted) {
    if (const auto sent = sink_->send_reply(ticket.seqno(), values); !sent) [[unlikely]] {
      send_error(ticket, sent.error(), is_wanted);
      return;
    }
  }
  if (ticket.observed != 0) [[unlikely]] {
    observers_.end_served(ticket.observed, *ticket.method, values, nullptr);
  }
}

void ReplyPort::reply(const Ticket& ticket, const ArgsWriter& values) {
  if (holds_any_ || sink_ == nullptr) [[unlikely]] {
    reply_with_care(ticket, values);
    return;
  }
  // With none held, it can only be the call whose handler is running.
  is_answer_due_ = false;
  count_answer(ticket);
  send_values(ticket, values, true);
}

void ReplyPort::reply(const Ticket& ticket) {
  if (holds_any_ || sink_ == nullptr || ticket.observed != 0) [[unlikely]] {
    reply_with_care(ticket, {});
    return;
  }
  is_answer_due_ = false;
  count_answer(ticket);
  sink_->send_empty_reply(ticket.seqno());
}

[[gnu::noinline]] void ReplyPort::reply_with_care(const Ticket& ticket, const ArgsWriter& values) {
  const HeldCall call = release(ticket);
  send_values(ticket, values, !call.is_given_up);
}

void ReplyPort::fail(const Ticket& ticket, const Error& error) {
  const HeldCall call = release(ticket);
  send_error(ticket, for_caller(error), !call.is_given_up);
}

void ReplyPort::send_error(const Ticket& ticket, const Error& error, bool is_wanted) {
  ++ticket.method->counters.errors;
  if (ticket.observed != 0) observers_.end_served(ticket.observed, *ticket.method, {}, &error);
  if (is_wanted && sink_ != nullptr) sink_->send_error(ticket.seqno(), error);
}

void ReplyPort::drop(const Ticket& ticket) {
  dropped_.push_back(ticket);
  if (!dispatcher_->is_running(*this)) fail_dropped(never_answered());
}

void ReplyPort::fail_dropped(const Error& error) {
  while (!dropped_.empty()) {
    for (const Ticket& ticket : std::exchange(dropped_, {})) fail(ticket, error);
  }
}

}  // namespace xipc
