#include "libxipc/engine/finder_session.hh"

#include <fmt/format.h>

#include <limits>
#include <vector>

#include "libxipc/wire/text.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc {
namespace {

constexpr std::size_t length_size = 4;

std::string call_text(std::uint32_t seqno, std::string_view target, std::string_view method,
                      const ArgsView& args) {
  const std::string xrl =
      fmt::format("finder://{}/{}{}{}", target, method, args.empty() ? "" : "?", to_text(args));
  return FinderMessage{.seqno = seqno, .body = xrl}.to_string();
}

}  // namespace

FinderSession::FinderSession(std::shared_ptr<SessionContext> context,
                             std::unique_ptr<Channel> channel, std::string_view family,
                             std::shared_ptr<Dispatcher> dispatcher, Role role)
    : Session(std::move(context), std::move(channel), family),
      dispatcher_(std::move(dispatcher)),
      port_(new ReplyPort(dispatcher_, *this, peer())),
      role_(role) {}

std::string FinderSession::refusal_message(const std::string& reason) {
  const std::string text =
      FinderMessage{
          .is_reply = true, .seqno = first_seqno, .code = ErrorCode::no_finder, .note = reason}
          .to_string();
  std::string message(length_size + text.size(), '\0');
  Codec<std::string>::write(reinterpret_cast<std::uint8_t*>(message.data()), text);
  return message;
}

bool FinderSession::fits(std::string_view target, std::string_view method, const ArgsView& args) {
  return call_text(std::numeric_limits<std::uint32_t>::max(), target, method, args).size() <=
         FinderMessage::max_size;
}

void FinderSession::call(std::string_view target, std::string_view method, const ArgsView& args,
                         Completion done) {
  if (role_ == Role::finder && pending_bytes_ > limits().max_finder_backlog_bytes) {
    client_fell_behind_ = true;
  }
  if (client_fell_behind_) return;
  // A client shows and counts the calls that its program makes, and not those of the library.
  if (role_ == Role::finder) done = in_turn(observe(target, method, args), std::move(done));
  const std::string text = call_text(++last_seqno_, target, method, args);
  pending_.emplace(last_seqno_, PendingCall{std::move(done), text.size()});
  pending_bytes_ += text.size();
  send(text);
}

Completion FinderSession::observe(std::string_view target, std::string_view method,
                                  const ArgsView& args) {
  CallObservers& observers = context().observers;
  ++observers.totals.other_calls_made;
  OnCallEnd on_end =
      observers.begin_made({CallStart::Kind::made, method, target, peer().family, args.packed()});
  return [&observers, on_end = std::move(on_end)](const Outcome& outcome) mutable {
    observers.end_made(outcome);
    if (on_end) on_end(outcome, {});
  };
}

/// If both ends could stop reading, both could wait for the other for ever.
bool FinderSession::accepts_input() const {
  return role_ == Role::finder_client || unsent_bytes() < account().allowance().unsent;
}

Budget::Use FinderSession::use() const {
  return {.buffered = role_ == Role::finder ? unsent_bytes() + stream().unused_input() : 0};
}

std::size_t FinderSession::consume(Bytes input) {
  Reader in = Reader::over(input);
  while (in.left() >= length_size && may_go_on() && accepts_input()) {
    const auto length = load_big_endian<std::uint32_t>(in.at);
    if (length == 0 || length > FinderMessage::max_size) {
      drop_peer("bad finder messages",
                fmt::format("announced a finder message of {} bytes", length));
    } else if (in.left() - length_size < length) {
      break;
    } else {
      handle_message(text_of({in.at + length_size, length}));
      in.at += length_size + length;
      // A message in text costs far more than a reading of the clock.
      TurnBudget::Weight full;
      spend(full);
    }
  }
  return input.size() - in.left();
}

void FinderSession::handle_message(std::string_view text) {
  trace("<-", text);
  const auto message = FinderMessage::parse(text);
  if (!message) {
    drop_peer("bad finder messages", "sent a " + message.error().note);
  } else if (message->is_reply) {
    handle_reply(*message);
  } else if (unsent_bytes() > 2 * pending_bytes_ + limits().max_finder_backlog_bytes) {
    drop_peer("finder backlogs", "makes calls and does not read their replies");
  } else {
    handle_call(*message);
  }
}

void FinderSession::handle_call(const FinderMessage& message) {
  ++tally().calls;
  const auto xrl = Xrl::parse(message.body, limits().max_list_nesting);
  if (!xrl) {
    warn_about_peer("bad calls", "made a bad call: " + excerpt(xrl.error().note));
    send_error(message.seqno, xrl.error());
  } else if (const MethodPtr method = dispatcher_->find(xrl->method)) {
    port_->dispatch(*method, message.seqno, xrl->args.view().packed());
  } else {
    port_->refuse(xrl->method, message.seqno, xrl->args.view().packed(),
                  {ErrorCode::no_such_method});
  }
}

void FinderSession::handle_reply(const FinderMessage& message) {
  if (role_ == Role::finder_client && message.code == ErrorCode::no_finder) {
    close(refusal("it refused the connection: " + excerpt(message.note)));
    return;
  }
  auto call = pending_.extract(message.seqno);
  if (call.empty()) {
    drop_peer("bad finder messages",
              fmt::format("answered call {}, which is not pending", message.seqno));
    return;
  }
  pending_bytes_ -= call.mapped().size;
  time_without_reply_ = {};

  const Result<Args> values = message.code == ErrorCode::okay
                                  ? parse_args(message.body, limits().max_list_nesting)
                                  : Error{message.code, message.note};
  context().run_callback(call.mapped().done, values ? Outcome{.values = values->view().packed()}
                                                    : Outcome{.error = &values.error()});
}

Result<void> FinderSession::send_reply(std::uint32_t seqno, const ArgsWriter& values) {
  const std::string body = to_text(Args(values));
  const std::string text =
      FinderMessage{.is_reply = true, .seqno = seqno, .body = body}.to_string();
  if (text.size() > FinderMessage::max_size) {
    warn_about_peer("large frames", "asked for a reply that a finder link cannot carry");
    return command_failed(fmt::format("the reply has {} bytes, and a finder link carries {}",
                                      text.size(), FinderMessage::max_size));
  }
  ++tally().answered;
  send(text);
  return {};
}

void FinderSession::send_error(std::uint32_t seqno, const Error& error) {
  ++tally().answered;
  ++tally().errors;
  context().observers.totals.errors_served.add(error.code);
  // Escaping can make a note three times as long.
  const std::string note = error.note.substr(0, FinderMessage::max_size / 4);
  send(FinderMessage{.is_reply = true, .seqno = seqno, .code = error.code, .note = note}
           .to_string());
}

void FinderSession::send(const std::string& text) {
  trace("->", text);
  Codec<std::string>::write(queue_output(length_size + text.size()), text);
}

void FinderSession::trace(std::string_view direction, std::string_view text) {
  if (!tracing_) return;
  const auto message = FinderMessage::parse(text);
  if (!message) return;
  const auto now = std::chrono::steady_clock::now();
  const std::pair call{(direction == "->") != message->is_reply, message->seqno};
  std::string status;
  if (!message->is_reply) {
    traced_calls_[call] = now;
  } else {
    if (const auto start = traced_calls_.extract(call)) {
      const std::chrono::duration<double, std::milli> took = now - start.mapped();
      status = fmt::format("in {:.3f} ms: ", took.count());
    }
    status += Error{message->code, message->note}.to_string() + " ";
  }
  context().logger.log(LogLevel::trace, fmt::format("{} {} #{} {}{}", direction, peer().to_string(),
                                                    message->seqno, status, message->body));
}

void FinderSession::on_tick(Duration elapsed) {
  const bool is_finder = role_ == Role::finder;
  if (client_fell_behind_) {
    drop_peer("finder backlogs",
              fmt::format("fell more than {} bytes behind", limits().max_finder_backlog_bytes));
  } else if (has_expired(time_without_reply_, is_finder ? limits().finder_client_timeout
                                                        : limits().finder_reply_timeout)) {
    drop_silent_peer("silent finder links", "does not answer on the finder link");
  } else if (!pending_.empty()) {
    time_without_reply_ += elapsed;
  } else if (has_expired(quiet_time(), limits().finder_quiet_time)) {
    call(is_finder ? "client" : "finder",
         is_finder ? "finder_client/0.2/hello" : "common/0.1/get_status", {},
         [](const Outcome& /*any answer will do*/) {});
  }
}

Duration FinderSession::time_to_next_check() const {
  if (!pending_.empty() || client_fell_behind_) return {};
  return time_left(quiet_time(), limits().finder_quiet_time);
}

void FinderSession::on_closed(const Error* reason) {
  port_->disconnect();
  std::vector<Completion> calls;
  for (auto& [seqno, call] : std::exchange(pending_, {})) calls.push_back(std::move(call.done));
  if (reason == nullptr) return;
  context().tasks.add_for_each(std::move(calls),
                               [&context = context(), error = *reason](Completion done) {
                                 context.run_callback(done, Outcome{.error = &error});
                               });
}

}  // namespace xipc
