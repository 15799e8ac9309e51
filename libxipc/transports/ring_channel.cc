#include "libxipc/transports/ring_channel.hh"

#include <cerrno>

namespace xipc {

void RingChannel::attach(const Ring& incoming, const Ring& outgoing) {
  reader_ = RingReader(incoming);
  writer_ = RingWriter(outgoing);
}

Transfer RingChannel::read(std::span<std::uint8_t> into) {
  if (reader_.empty() || when_empty_.error != 0) return when_empty_;
  return complete(reader_.read(into));
}

Transfer RingChannel::write(Bytes bytes) {
  if (write_error_ != 0) return {.ended = true, .error = write_error_};
  return complete(writer_.write(bytes));
}

void RingChannel::shutdown_write() {
  if (write_error_ != 0) return;
  write_error_ = EPIPE;
  complete(writer_.finish());
}

SleepPlan RingChannel::prepare_to_sleep(Interest interest) {
  if (interest.read && (when_empty_.ended || !reader_.ask_to_be_woken())) {
    if (reader_.writer_finished()) when_empty_.ended = true;
    return {.ready = true};
  }
  return {.ready = interest.write && (write_error_ != 0 || !writer_.ask_to_be_woken())};
}

void RingChannel::note_peer_gone() {
  when_empty_.ended = true;
  if (write_error_ == 0) write_error_ = EPIPE;
}

Transfer RingChannel::complete(const RingMove& move) {
  if (move.corrupt) {
    write_error_ = EPROTO;
    when_empty_ = {.ended = true, .error = EPROTO};
    return when_empty_;
  }
  if (move.wake_peer) wake_peer();
  return {.bytes = move.bytes};
}

}  // namespace xipc
