#include "libxipc/engine/session.hh"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include "libxipc/base/program_name.hh"

namespace xipc {
namespace {

/// Closing with input unread resets a TCP connection, which can discard our last replies. So we
/// wait this long for the peer to close first.
constexpr Duration linger_time = std::chrono::seconds(1);

struct EndOfTurn {
  ~EndOfTurn() { near_deadlines.end_turn(); }

  NearDeadlines& near_deadlines;
};

}  // namespace

Session::Session(std::shared_ptr<SessionContext> context, std::unique_ptr<Channel> channel,
                 std::string_view family)
    : context_(std::move(context)),
      near_deadlines_(*context_->near_deadlines),
      stream_(std::move(channel)),
      splitter_(stream_.channel().cheap_batch()),
      peer_{.connection_id = ++context_->last_session_id,
            .family = std::string(family),
            .address = stream_.channel().peer_address()},
      account_(context_->budget, *this) {}

Counters Session::counters() const {
  Counters all = counters_;
  all.bytes_in = stream_.bytes_in();
  all.bytes_out = stream_.bytes_out();
  return all;
}

bool Session::service(const TurnBudget& budget) {
  budget_ = budget;
  near_deadlines_.begin_turn(budget_);
  const EndOfTurn afterwards{near_deadlines_};
  scheduled_ = true;
  bool moved = false;
  if (state_ != State::establishing || establish()) {
    if (unsent_bytes() != 0) moved = flush();
    if (budget.start() >= alarm_) [[unlikely]] {
      alarm_ = Time::max();
      moved |= on_alarm(budget.start());
      // However long that took, some of the replies that wait are read before more calls expire.
      budget_ = budget;
      near_deadlines_.begin_turn(budget_);
    }
    if (wants_to_read()) moved |= receive();
    if (unsent_bytes() != 0 && !stream_.is_write_blocked()) moved |= flush();
    if (state_ == State::finishing) advance_finish();
  }
  end_round(moved);
  return moved;
}

bool Session::write_out() {
  scheduled_ = true;
  const bool moved = is_open() && flush();
  end_round(moved);
  return moved;
}

void Session::end_round(bool moved) {
  if (moved || unsent_bytes() != 0) update_account();
  if (moved && is_open()) on_serviced();
  scheduled_ = false;
}

bool Session::has_work() const {
  return (wants_to_write() && !stream_.is_write_blocked() && state_ != State::establishing) ||
         (input_waiting_ && wants_to_read()) ||
         (state_ == State::finishing && unsent_bytes() == 0 && !owes_replies());
}

Interest Session::interest() const { return {.read = wants_to_read(), .write = wants_to_write()}; }

bool Session::wants_to_read() const {
  return !input_ended_ && !is_closed() && (!is_open() || accepts_input());
}

SleepPlan Session::prepare_to_sleep() {
  return is_screening_ ? SleepPlan{.retry_soon = true} : channel().prepare_to_sleep(interest());
}

bool Session::establish() {
  Result<bool> ready = is_screening_ ? true : channel().establish();
  if (screen_ && ready && *ready) {
    ready = screen_(channel());
    is_screening_ = ready && !*ready;
  }
  if (!ready) fail_to_establish(ready.error());
  if (!ready || !*ready) return false;
  screen_ = {};
  state_ = State::open;
  note_sign_of_life();
  peer_.credentials = channel().credentials();
  if (auto established = std::move(events_.established)) established();
  return !is_closed();
}

/// Whoever has dialled reports the error. A peer that has dialled us has only our log.
void Session::fail_to_establish(const Error& reason) {
  if (is_refusal(reason) && (role() == Role::target || role() == Role::finder)) {
    context_->logger.warn(
        "refused connections",
        fmt::format("refusing {} on {}: {}", with_program(peer_), peer_.family, reason.note));
  }
  close(reason);
}

void Session::drop_for_broken_channel() {
  const std::string fault = channel().fault();
  drop_peer("broken channels", fault.empty() ? "broke the channel" : fault);
}

bool Session::flush() {
  if (!wants_to_write() || is_closed()) return false;
  const bool was_blocked = stream_.is_write_blocked();
  const Transfer written = stream_.write();
  if (written.ended) [[unlikely]] {
    // What the peer wrote before it went is still to be read, and the end is noticed there.
    if (written.error == EPROTO) drop_for_broken_channel();
    update_account();
  }
  // A write into free space proves nothing, but one that had to wait shows that the peer reads.
  if (was_blocked && written.bytes != 0) note_sign_of_life();
  return written.bytes != 0;
}

bool Session::receive() {
  const auto take_messages = [this](Bytes input) { return consume_messages(input); };
  if (input_waiting_) {
    stream_.consume_input(take_messages);
    return true;
  }
  const Transfer got = stream_.read(context_->scratch, take_messages);
  if (got.ended) handle_end_of_input(got.error);
  return got.bytes != 0;
}

std::size_t Session::consume_messages(Bytes input) {
  std::size_t used = 0;
  if (is_open()) {
    note_sign_of_life();
    splitter_.begin_batch(input.size());
    used = consume(input);
  }
  if (!is_open()) used = input.size();
  if (used != 0) partial_message_age_ = {};
  input_waiting_ = used < input.size() && (budget_.is_spent() || !accepts_input());
  return used;
}

Bytes Session::read_ahead(std::size_t most) {
  const Bytes input = stream_.read_ahead(most);
  update_account();
  return input;
}

void Session::handle_end_of_input(int error) {
  input_ended_ = true;
  if (error == EPROTO) {
    drop_for_broken_channel();
  } else if (error != 0) {
    close(system_failure("the connection failed", error));
  } else if (state_ == State::lingering || !answers_after_end() || channel().peer_gone()) {
    close(transport_failed("the peer closed the connection"));
  } else {
    finish();
  }
}

void Session::finish() {
  if (state_ == State::establishing) close(transport_failed("the connection was given up"));
  if (!is_open()) return;
  state_ = State::finishing;
  request_service();
}

void Session::cut_short(std::size_t output_to_keep) {
  stream_.cut_output(output_to_keep);
  // It may be in use just now. The next round discards it.
  input_waiting_ = stream_.unused_input() != 0;
  finish();
}

void Session::advance_finish() {
  if (unsent_bytes() != 0 || owes_replies()) return;
  if (input_ended_) {
    close(transport_failed("the peer closed the connection"));
    return;
  }
  channel().shutdown_write();
  state_ = State::lingering;
  time_in_state_ = {};
}

void Session::close(const Error& reason) {
  if (is_closed()) return;
  state_ = State::closed;
  update_account();
  request_service();
  on_closed(&reason);
  if (auto closed = std::move(events_.closed)) closed(reason);
}

void Session::abandon() {
  if (stream_.is_closed()) return;
  if (state_ != State::establishing && !is_closed() && unsent_bytes() != 0) stream_.write();
  state_ = State::closed;
  stream_.close();
  events_ = {};
  request_service_ = {};
  set_alarm_ = {};
  update_account();
  on_closed(nullptr);
}

void Session::tick(Duration elapsed) {
  if (is_closed()) return;
  stream_.trim(quiet_time_ != Duration::zero());
  quiet_time_ += elapsed;
  time_in_state_ += elapsed;
  if (awaits_rest_of_message()) partial_message_age_ += elapsed;

  // The first tick may come at once, so it does not count towards these.
  if (state_ == State::establishing) {
    if (has_expired(time_in_state_ - elapsed, limits().handshake_timeout) &&
        !waits_for_peer("has yet to take the connection")) {
      const std::string fault = channel().fault();
      fault.empty() ? close(transport_failed("the connection was not set up in time"))
                    : drop_peer("slow handshakes", fault);
    }
  } else if (state_ == State::lingering) {
    if (time_in_state_ - elapsed >= linger_time) close(transport_failed("the connection is over"));
  } else if (has_expired(partial_message_age_ - elapsed, limits().frame_timeout) &&
             drop_silent_peer("slow frames", "did not finish a frame in time")) {
    return;
  } else if (!wants_to_read() && channel().peer_gone()) {
    close(transport_failed("the peer closed the connection"));
  } else {
    on_tick(elapsed);
  }
}

Duration Session::rest_time() const {
  const bool is_at_rest = is_open() && wants_to_read() && stream_.is_at_rest();
  return is_at_rest ? std::max(time_to_next_check(), Duration::zero()) : Duration::zero();
}

void Session::request_service() {
  if (!std::exchange(scheduled_, true) && request_service_) request_service_();
}

std::optional<std::uint64_t> Session::try_to_move() {
  holding_ = false;
  if (flush()) {
    update_account();
    request_service();
  }
  if (is_closed()) return std::nullopt;
  // More calls from a peer that reads no reply are no progress.
  if (stream_.is_write_blocked()) return stream_.bytes_out();
  return awaits_rest_of_message() ? std::optional(stream_.bytes_in()) : std::nullopt;
}

void Session::evict() {
  drop_peer("stalled callers", reason_for_eviction());
  stream_.cut_output(0);
}

std::string Session::reason_for_eviction() const {
  return fmt::format("has stalled with {} bytes unread and {} unfinished, past max_buffered_bytes",
                     unsent_bytes(), stream_.unused_input());
}

void Session::drop_peer(std::string_view topic, std::string_view what) {
  warn_about_peer(topic, what);
  close(transport_failed(fmt::format("the peer {}", what)));
}

bool Session::drop_silent_peer(std::string_view topic, std::string_view what) {
  if (waits_for_peer(what)) return false;
  drop_peer(topic, what);
  return true;
}

bool Session::waits_for_peer(std::string_view what) {
  const auto is_patient = limits().waits_for_local_peers;
  if (is_patient == nullptr || !is_patient() || !(is_overdue_ || channel().is_local()))
    return false;
  if (!std::exchange(is_overdue_, true)) {
    warn_about_peer("slow peers", fmt::format("{}; it is alive, so it is waited for", what));
    if (events_.overdue) events_.overdue();
  }
  return true;
}

void Session::warn_about_peer(std::string_view topic, std::string_view what) {
  context_->logger.warn(topic, fmt::format("{} on {} {}", with_program(peer_), peer_.family, what));
}

}  // namespace xipc
