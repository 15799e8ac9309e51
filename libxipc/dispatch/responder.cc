#include "libxipc/dispatch/responder.hh"

#include <fmt/format.h>

#include <exception>

#include "libxipc/dispatch/dispatcher.hh"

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
      peer_(&peer) {}

void ReplyPort::dispatch(MethodRecord& method, std::uint32_t seqno, const PackedArgs& args) {
  const std::uint32_t observed = observers_.begin_served(method, *peer_, args);
  const Ticket ticket{&method, seqno, static_cast<std::uint32_t>(args.atoms.left()), observed};
  ++unanswered_calls_;
  unanswered_bytes_ += ticket.request_size;
  ++method.counters.calls;
  method.counters.bytes_in += ticket.request_size;

  const Dispatcher::Running running(*dispatcher_, *this);
  try {
    (*method.handler)(args, RawResponder(*this, ticket));
  } catch (...) {
    const Error error = handler_threw(std::current_exception());
    dispatcher_->context().logger.warn("handlers that threw",
                                       fmt::format("{}: {}", method.name, error.note));
    fail_dropped(error);
  }
  if (!dropped_.empty()) [[unlikely]] {
    fail_dropped(never_answered());
  }
}

void ReplyPort::refuse(std::string_view method, std::uint32_t seqno, const PackedArgs& args,
                       const Error& error) {
  observers_.note_refused(method, *peer_, args, error);
  sink_->send_error(seqno, error);
}

void ReplyPort::disconnect() {
  if (std::exchange(sink_, nullptr) == nullptr) return;
  departed_peer_ = std::make_unique<const Peer>(*peer_);
  peer_ = departed_peer_.get();
}

inline void ReplyPort::count_answer(const Ticket& ticket) {
  --unanswered_calls_;
  unanswered_bytes_ -= ticket.request_size;
  ++ticket.method->counters.answered;
}

void ReplyPort::reply(const Ticket& ticket, const ArgsWriter& values) {
  count_answer(ticket);
  ticket.method->counters.bytes_out += values.size;
  if (sink_ != nullptr) {
    if (const auto sent = sink_->send_reply(ticket.seqno, values); !sent) [[unlikely]] {
      send_error(ticket, sent.error());
      return;
    }
  }
  if (ticket.observed != 0) [[unlikely]] {
    observers_.end_served(ticket.observed, *ticket.method, values, nullptr);
  }
}

void ReplyPort::fail(const Ticket& ticket, const Error& error) {
  count_answer(ticket);
  send_error(ticket, for_caller(error));
}

void ReplyPort::send_error(const Ticket& ticket, const Error& error) {
  ++ticket.method->counters.errors;
  if (ticket.observed != 0) observers_.end_served(ticket.observed, *ticket.method, {}, &error);
  if (sink_ != nullptr) sink_->send_error(ticket.seqno, error);
}

void ReplyPort::drop(const Ticket& ticket) {
  dropped_.push_back(ticket);
  if (!dispatcher_->is_running(*this)) fail_dropped(never_answered());
}

void ReplyPort::fail_dropped(const Error& error) {
  for (const Ticket& ticket : std::exchange(dropped_, {})) fail(ticket, error);
}

}  // namespace xipc
