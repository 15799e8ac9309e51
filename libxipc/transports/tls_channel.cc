#include "libxipc/transports/tls_channel.hh"

#include <algorithm>
#include <cerrno>

namespace xipc {
namespace {

/// With more, the peer would idle while we seal. With fewer, system calls would cost more than
/// that.
constexpr std::size_t most_sealed_at_once = 2 * TlsStream::record_size;
/// This bounds the time that one write takes.
constexpr std::size_t most_written_at_once = 4 * most_sealed_at_once;

}  // namespace

TlsChannel::TlsChannel(std::unique_ptr<Channel> tcp, TlsStream::Side side,
                       std::shared_ptr<KeyFile> keys)
    : tcp_(std::move(tcp)), side_(side), stream_(side, std::move(keys), *tcp_, sealed_) {}

void TlsChannel::displace() {
  state_ = State::displaced;
  place_.cancel();
  if (waker_) waker_();
}

Result<bool> TlsChannel::establish() {
  if (state_ == State::displaced) {
    return refusal("the peer stalled in the TLS handshake while others waited");
  }
  if (state_ == State::connecting) {
    auto connected = tcp_->establish();
    if (!connected || !*connected) return connected;
    state_ = State::shaking_hands;
  }
  if (state_ == State::shaking_hands) {
    auto proven = stream_.shake_hands();
    if (!proven || !*proven) {
      send_sealed();
      return proven;
    }
    state_ = State::proven;
    token_.cancel();
    place_.cancel();
  }
  // If that fails, the first read says why.
  return send_sealed().ended || sealed_.empty();
}

Transfer TlsChannel::read(std::span<std::uint8_t> into) {
  const Transfer got = stream_.read(into);
  if (got.error == EPROTO) send_sealed();
  return got;
}

Transfer TlsChannel::write(Bytes bytes) {
  std::size_t written = 0;
  while (written < std::min(bytes.size(), most_written_at_once)) {
    const Transfer batch = write_batch(bytes.subspan(written));
    if (batch.ended && written == 0) return batch;
    written += batch.bytes;
    if (batch.ended || begun_ != 0) break;
  }
  return {.bytes = written};
}

Transfer TlsChannel::write_batch(Bytes bytes) {
  if (records_.empty() && !seal(bytes)) {
    send_sealed();
    return {.ended = true, .error = stream_.fault().empty() ? EPIPE : EPROTO};
  }
  if (const Transfer sent = send_sealed(); sent.ended) return sent;

  const auto unsent = std::ranges::upper_bound(records_, sent_, {}, &Record::end);
  std::size_t plain_size = 0;
  for (const Record& record : std::span(records_.begin(), unsent)) plain_size += record.plain_size;
  records_.erase(records_.begin(), unsent);
  begun_ -= plain_size;
  return {.bytes = plain_size};
}

bool TlsChannel::seal(Bytes bytes) {
  constexpr std::size_t room_for_headers = 256;
  bytes = bytes.first(std::min(bytes.size(), most_sealed_at_once));
  sealed_.prepare(bytes.size() + room_for_headers);
  while (!bytes.empty()) {
    const Bytes plain = bytes.first(std::min(bytes.size(), TlsStream::record_size));
    if (!stream_.seal(plain)) return false;
    records_.push_back({.plain_size = plain.size(), .end = sent_ + sealed_.size()});
    begun_ += plain.size();
    bytes = bytes.subspan(plain.size());
  }
  return true;
}

/// After a failure, what is left to send is the alert that tells the peer why.
Transfer TlsChannel::send_sealed() {
  const Transfer sent = tcp_->write(sealed_.bytes());
  sealed_.consume(sent.bytes);
  sent_ += sent.bytes;
  return sent;
}

SleepPlan TlsChannel::prepare_to_sleep(Interest interest) {
  sealed_.trim();
  if (state_ == State::displaced) return {.ready = true};
  if (state_ != State::proven) interest = {.read = true};
  if (records_.empty() && !sealed_.empty() && stream_.fault().empty()) {
    // The handshake has more to send.
    return tcp_->prepare_to_sleep({.write = true});
  }
  if (interest.read && stream_.has_input()) return {.ready = true};
  return tcp_->prepare_to_sleep(interest);
}

/// A stranger who stalls is not waited for, wherever it is.
bool TlsChannel::is_local() const {
  return (state_ == State::proven || side_ == TlsStream::Side::dialled) && tcp_->is_local();
}

std::string TlsChannel::fault() const {
  return state_ == State::shaking_hands ? "did not finish the TLS handshake in time"
                                        : stream_.fault();
}

}  // namespace xipc
