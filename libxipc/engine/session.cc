#include "libxipc/engine/session.hh"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

namespace xipc {
namespace {

/// The most that one round reads.
constexpr std::size_t read_size = std::size_t{128} << 10;

constexpr std::size_t page = 4096;

/// Up to this much of an unfinished message is copied in front of the next read.
constexpr std::size_t small_leftover = page;

/// A buffer up to this size is not worth a tick of its own to free.
constexpr std::size_t small_buffer = 1024;

/// Closing with input unread resets a TCP connection, which can discard our last replies. So we
/// wait this long for the peer to close first.
constexpr Duration linger_time = std::chrono::seconds(1);

/// On some processors, the kernel copies its pages several times more slowly to an address just
/// past the start of a page, which is where malloc puts a large block.
std::span<std::uint8_t> at_page_start(std::span<std::uint8_t> room) {
  return room.subspan(-reinterpret_cast<std::uintptr_t>(room.data()) % page);
}

}  // namespace

Session::Session(std::shared_ptr<SessionContext> context, std::unique_ptr<Channel> channel,
                 std::string_view family)
    : context_(std::move(context)),
      channel_(std::move(channel)),
      splitter_(channel_->cheap_batch()),
      peer_{.connection_id = ++context_->last_session_id,
            .family = std::string(family),
            .address = channel_->peer_address()} {}

bool Session::service(const TurnBudget& budget) {
  budget_ = budget;
  scheduled_ = true;
  bool moved = false;
  if (state_ != State::establishing || establish()) {
    if (!output_.empty()) moved = flush();
    if (budget.start() >= alarm_) [[unlikely]] {
      alarm_ = Time::max();
      moved |= on_alarm(budget.start());
      // However long that took, some of the replies that wait are read before more calls expire.
      budget_ = budget;
    }
    if (wants_to_read()) moved |= receive();
    if (!is_closed() && !output_.empty() && !write_blocked_) moved |= flush();
    if (state_ == State::finishing) advance_finish();
    if (moved && is_open()) on_serviced();
  }
  scheduled_ = false;
  return moved;
}

bool Session::write_out() {
  scheduled_ = true;
  const bool moved = is_open() && flush();
  if (moved && is_open()) on_serviced();
  scheduled_ = false;
  return moved;
}

bool Session::has_work() const {
  return (wants_to_write() && !write_blocked_ && state_ != State::establishing) ||
         (input_waiting_ && wants_to_read()) ||
         (state_ == State::finishing && output_.empty() && !owes_replies());
}

Interest Session::interest() const { return {.read = wants_to_read(), .write = wants_to_write()}; }

bool Session::wants_to_read() const {
  return !input_ended_ && !is_closed() && (!is_open() || accepts_input());
}

SleepPlan Session::prepare_to_sleep() {
  return is_screening_ ? SleepPlan{.retry_soon = true} : channel_->prepare_to_sleep(interest());
}

bool Session::establish() {
  Result<bool> ready = is_screening_ ? true : channel_->establish();
  if (screen_ && ready && *ready) {
    ready = screen_(*channel_);
    is_screening_ = ready && !*ready;
  }
  if (!ready) close(ready.error());
  if (!ready || !*ready) return false;
  screen_ = {};
  state_ = State::open;
  note_sign_of_life();
  peer_.credentials = channel_->credentials();
  if (auto established = std::move(events_.established)) established();
  return !is_closed();
}

bool Session::flush() {
  if (!wants_to_write() || is_closed()) return false;
  const Transfer written =
      write_failed_ ? Transfer{.ended = true} : channel_->write(output_.bytes());
  if (written.ended) {
    // What the peer wrote before it went is still to be read, and the end is noticed there.
    write_failed_ = true;
    write_blocked_ = false;
    output_.clear();
    if (written.error == EPROTO) drop_peer("broken channels", "broke the channel");
    return false;
  }
  // A write into free space proves nothing, but one that had to wait shows that the peer reads.
  if (write_blocked_ && written.bytes != 0) note_sign_of_life();
  output_.consume(written.bytes);
  counters_.bytes_out += written.bytes;
  write_blocked_ = !output_.empty();
  return written.bytes != 0;
}

bool Session::receive() {
  if (input_waiting_) {
    input_.consume(consume_messages(input_.bytes()));
    return true;
  }
  const Transfer got = read_and_consume();
  if (got.ended) handle_end_of_input(got.error);
  counters_.bytes_in += got.bytes;
  return got.bytes != 0;
}

Transfer Session::read_and_consume() {
  // Memory for a large message grows with the bytes that arrive, not with the size announced.
  if (input_.size() > small_leftover) {
    const Transfer got = channel_->read(input_.prepare(read_size).first(read_size));
    input_.commit(got.bytes);
    if (got.bytes != 0) input_.consume(consume_messages(input_.bytes()));
    return got;
  }
  const auto scratch = at_page_start(context_->scratch.prepare(page + small_leftover + read_size));
  const Transfer got = channel_->read(scratch.subspan(small_leftover, read_size));
  if (got.bytes == 0) return got;
  const auto input = scratch.subspan(small_leftover - input_.size(), input_.size() + got.bytes);
  store_bytes(input.data(), input_.bytes());
  input_.clear();
  input_.append(input.subspan(consume_messages(input)));
  return got;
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
  while (input_.size() < most) {
    // An end is left for the ordinary read to find.
    const Transfer got = channel_->read(input_.prepare(read_size).first(read_size));
    if (got.bytes == 0) break;
    input_.commit(got.bytes);
    counters_.bytes_in += got.bytes;
  }
  return input_.bytes();
}

void Session::handle_end_of_input(int error) {
  input_ended_ = true;
  if (error == EPROTO) {
    drop_peer("broken channels", "broke the channel");
  } else if (error != 0) {
    close(system_failure("the connection failed", error));
  } else if (state_ == State::lingering || !answers_after_end() || channel_->peer_gone()) {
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

void Session::advance_finish() {
  if (!output_.empty() || owes_replies()) return;
  if (input_ended_) {
    close(transport_failed("the peer closed the connection"));
    return;
  }
  channel_->shutdown_write();
  state_ = State::lingering;
  time_in_state_ = {};
}

void Session::close(const Error& reason) {
  if (is_closed()) return;
  state_ = State::closed;
  request_service();
  if (auto closed = std::move(events_.closed)) closed(reason);
  on_closed(&reason);
}

void Session::abandon() {
  if (!channel_) return;
  if (state_ != State::establishing && !is_closed() && !write_failed_ && !output_.empty()) {
    channel_->write(output_.bytes());
  }
  state_ = State::closed;
  channel_.reset();
  events_ = {};
  request_service_ = {};
  set_alarm_ = {};
  on_closed(nullptr);
}

void Session::tick(Duration elapsed) {
  if (is_closed()) return;
  trim_buffers();
  quiet_time_ += elapsed;
  time_in_state_ += elapsed;
  const bool progressed =
      std::exchange(answered_at_last_tick_, counters_.answered) != counters_.answered;
  stalled_time_ = progressed || counters_.queued() == 0 ? Duration{} : stalled_time_ + elapsed;
  if (!input_.empty() && !input_waiting_ && wants_to_read()) partial_message_age_ += elapsed;

  // The first tick may come at once, so it does not count towards these.
  if (state_ == State::establishing) {
    if (has_expired(time_in_state_ - elapsed, limits().handshake_timeout) &&
        !waits_for_peer("has yet to take the connection")) {
      close(transport_failed("the connection was not set up in time"));
    }
  } else if (state_ == State::lingering) {
    if (time_in_state_ - elapsed >= linger_time) close(transport_failed("the connection is over"));
  } else if (has_expired(partial_message_age_ - elapsed, limits().frame_timeout) &&
             drop_silent_peer("slow frames", "did not finish a frame in time")) {
    return;
  } else if (!wants_to_read() && channel_->peer_gone()) {
    close(transport_failed("the peer closed the connection"));
  } else {
    on_tick(elapsed);
  }
}

Duration Session::rest_time() const {
  const bool is_at_rest = is_open() && wants_to_read() && input_.empty() && !write_blocked_ &&
                          std::max(input_.capacity(), output_.capacity()) <= small_buffer;
  return is_at_rest ? std::max(time_to_next_check(), Duration::zero()) : Duration::zero();
}

/// A quiet connection holds no buffer, and a trickle does not keep one that a burst made large.
void Session::trim_buffers() {
  const std::uint64_t total = counters_.bytes_in + counters_.bytes_out;
  const std::uint64_t moved = total - std::exchange(bytes_at_last_tick_, total);
  for (Buffer* buffer : {&input_, &output_}) {
    if (quiet_time_ != Duration::zero() || buffer->capacity() > read_size + moved) buffer->trim();
  }
}

void Session::request_service() {
  if (!std::exchange(scheduled_, true) && request_service_) request_service_();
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
  if (is_patient == nullptr || !is_patient() || !(is_overdue_ || channel_->is_local()))
    return false;
  if (!std::exchange(is_overdue_, true)) {
    warn_about_peer("slow peers", fmt::format("{}; it is alive, so it is waited for", what));
    if (events_.overdue) events_.overdue();
  }
  return true;
}

void Session::warn_about_peer(std::string_view topic, std::string_view what) {
  context_->logger.warn(topic, fmt::format("{} on {} {}", peer_.to_string(), peer_.family, what));
}

}  // namespace xipc
