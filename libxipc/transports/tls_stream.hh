#pragma once

// One end of TLS 1.3, as OpenSSL runs it. Only this class calls that library.
//
// The shared key is an external pre-shared key, which proves both ends. Each connection also makes
// a fresh key exchange, so a key that leaks later opens no old traffic. There are no certificates,
// no tickets and no early data.

#include <openssl/types.h>

#include <memory>
#include <span>
#include <string>

#include "libxipc/base/buffer.hh"
#include "libxipc/engine/channel.hh"
#include "libxipc/transports/key_file.hh"

namespace xipc {

class TlsStream {
 public:
  enum class Side : std::uint8_t { dialled, accepted };

  /// The most plain text in one record.
  static constexpr std::size_t record_size = std::size_t{16} << 10;

  /// Loads OpenSSL, if that has not been done. It must succeed before a stream is made.
  static Result<void> prepare();

  /// It reads from `source`, and appends what it has to say to `sink`. Both must outlive it.
  TlsStream(Side side, std::shared_ptr<KeyFile> keys, Channel& source, Buffer& sink);
  TlsStream(const TlsStream&) = delete;
  TlsStream& operator=(const TlsStream&) = delete;

  /// True once the peer has proven that it has a key. A refusal() blames the peer.
  Result<bool> shake_hands();

  /// As Channel::read(). An end with no alert is orderly, since a frame knows its own length.
  Transfer read(std::span<std::uint8_t> into);

  /// Makes one record of at most `record_size` bytes. False if the stream has failed.
  bool seal(Bytes plain);

  /// Whether read() may give something though the source has nothing new.
  [[nodiscard]] bool has_input() const {
    return has_input_ || end_of_source_.ended || !fault_.empty();
  }

  /// As Channel::fault(). Empty until the stream has failed.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 private:
  /// What all streams share, and the functions that OpenSSL calls back.
  class Common;

  void note_failure();

  std::shared_ptr<KeyFile> keys_;
  Channel& source_;
  Buffer& sink_;
  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  Transfer end_of_source_;
  std::string offered_name_;
  std::string fault_;
  std::uint32_t records_ = 0;
  bool is_proven_ = false;
  bool has_input_ = false;
  bool was_offered_unknown_key_ = false;
};

}  // namespace xipc
