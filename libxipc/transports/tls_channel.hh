#pragma once

// TLS over a TCP channel.
//
// A channel promises that what it has reported as written reaches the peer. So a write seals a
// batch of records, sends them in one system call, and reports only the plain text of those that
// the kernel took whole. The owner offers the rest again, and that is then not sealed twice.

#include <memory>
#include <vector>

#include "libxipc/base/subscription.hh"
#include "libxipc/transports/tls_stream.hh"

namespace xipc {

class TlsChannel final : public Channel {
 public:
  /// Requires that TlsStream::prepare() has succeeded.
  TlsChannel(std::unique_ptr<Channel> tcp, TlsStream::Side side, std::shared_ptr<KeyFile> keys);

  /// Holds `place` until the peer is proven or displaced, or the channel is destroyed.
  void wait_in(Subscription place) { place_ = std::move(place); }
  /// Ends a handshake, for the sake of others.
  void displace();

  Result<bool> establish() override;
  Transfer read(std::span<std::uint8_t> into) override;
  Transfer write(Bytes bytes) override;
  void shutdown_write() override { tcp_->shutdown_write(); }
  SleepPlan prepare_to_sleep(Interest interest) override;
  void set_waker(const Waker& waker) override { waker_ = waker; }
  bool peer_gone() override { return tcp_->peer_gone(); }
  [[nodiscard]] bool is_cut_off() const override { return tcp_->is_cut_off(); }
  [[nodiscard]] bool is_local() const override;
  [[nodiscard]] std::string peer_address() const override { return tcp_->peer_address(); }
  [[nodiscard]] std::size_t cheap_batch() const override { return tcp_->cheap_batch(); }
  [[nodiscard]] std::size_t bytes_begun() const override { return begun_; }
  [[nodiscard]] std::string fault() const override;
  void hold_while_unproven(Subscription token) override { token_ = std::move(token); }

 private:
  enum class State : std::uint8_t { connecting, shaking_hands, displaced, proven };

  /// A record that is sealed, and not wholly sent.
  struct Record {
    std::size_t plain_size;
    /// Counted over all that the channel ever sends.
    std::uint64_t end;
  };

  Transfer write_batch(Bytes bytes);
  bool seal(Bytes bytes);
  Transfer send_sealed();

  std::unique_ptr<Channel> tcp_;
  TlsStream::Side side_;
  Buffer sealed_;
  TlsStream stream_;
  std::vector<Record> records_;
  std::size_t begun_ = 0;
  std::uint64_t sent_ = 0;
  State state_ = State::connecting;
  Subscription place_;
  Subscription token_;
  Waker waker_;
};

}  // namespace xipc
