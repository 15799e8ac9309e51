#include "libxipc/transports/tls_stream.hh"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "libxipc/transports/openssl.hh"

namespace xipc {
namespace {

/// Both hash with SHA-256, to which a shared key is tied.
constexpr const char* cipher_suites = "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256";
constexpr std::array<unsigned char, 2> first_suite_id{0x13, 0x01};

/// RFC 8446, section 5.5, allows AES-GCM about three times as many.
constexpr std::uint32_t records_for_each_key = 1U << 23;

/// For a peer that is proven: the two records that it sends at once. OpenSSL frees it whenever it
/// is empty, which for a larger one would make malloc give pages back each time.
constexpr std::size_t read_ahead_size = (2 * TlsStream::record_size) + 1024;

constexpr const char* has_other_key = "has a different key; copy one key file to every host";

std::string fault_in_handshake(int reason) {
  switch (reason) {
    case SSL_R_BINDER_DOES_NOT_VERIFY:
    case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE:
    case SSL_R_SSLV3_ALERT_ILLEGAL_PARAMETER:
    case SSL_R_TLSV1_ALERT_DECRYPT_ERROR:
      return has_other_key;
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_UNKNOWN_PROTOCOL:
    case SSL_R_HTTP_REQUEST:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
      return "speaks clear text, and not TLS; both ends need tls: before the address";
    default:
      return {};
  }
}

std::string fault_in_record(int reason) {
  switch (reason) {
    case SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC:
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_BAD_RECORD_TYPE:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
    case SSL_R_ENCRYPTED_LENGTH_TOO_LONG:
    case SSL_R_CCS_RECEIVED_EARLY:
      return "sent bytes that were changed or replayed on the way";
    case SSL_R_SSLV3_ALERT_BAD_RECORD_MAC:
    case SSL_R_SSLV3_ALERT_UNEXPECTED_MESSAGE:
    case SSL_R_TLSV1_ALERT_RECORD_OVERFLOW:
      return "got bytes that were changed or replayed on the way";
    default:
      return {};
  }
}

const OpenSsl& api() { return *OpenSsl::load(); }

/// The queue is the thread's. Looking costs less than clearing.
void forget_errors_of_others() {
  if (api().ERR_peek_error() != 0) api().ERR_clear_error();
}

}  // namespace

class TlsStream::Common {
 public:
  /// It is never destroyed, since a router may be static too.
  static const Result<Common>& get() {
    static const auto& common = *new Result<Common>(make());
    return common;
  }

  SSL_CTX* context;
  BIO_METHOD* io_method;

 private:
  static TlsStream& of(BIO* io) { return *static_cast<TlsStream*>(api().BIO_get_data(io)); }
  static TlsStream& of(SSL* ssl) { return *static_cast<TlsStream*>(api().SSL_get_ex_data(ssl, 0)); }

  static Result<Common> make() {
    if (!OpenSsl::load()) return OpenSsl::load().error();
    const OpenSsl& ssl = api();
    SSL_CTX* const context = ssl.SSL_CTX_new(ssl.TLS_method());
    BIO_METHOD* const io = ssl.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "libxipc");
    if (context == nullptr || io == nullptr ||
        ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_3_VERSION, nullptr) != 1 ||
        ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_MAX_PROTO_VERSION, TLS1_3_VERSION, nullptr) != 1 ||
        ssl.SSL_CTX_set_ciphersuites(context, cipher_suites) != 1) {
      ssl.ERR_clear_error();
      return transport_failed("OpenSSL, as this host has set it up, offers no TLS 1.3");
    }
    // The host's openssl.cnf may have set the first.
    ssl.SSL_CTX_clear_options(context, SSL_OP_ALLOW_NO_DHE_KEX | SSL_OP_ENABLE_MIDDLEBOX_COMPAT);
    ssl.SSL_CTX_set_num_tickets(context, 0);
    ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, nullptr);
    ssl.SSL_CTX_ctrl(context, SSL_CTRL_SET_READ_AHEAD, 1, nullptr);
    ssl.SSL_CTX_ctrl(context, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, nullptr);
    ssl.SSL_CTX_set_psk_use_session_callback(context, offer_key);
    ssl.SSL_CTX_set_psk_find_session_callback(context, find_key);
    ssl.BIO_meth_set_read_ex(io, read_source);
    ssl.BIO_meth_set_write_ex(io, write_sink);
    ssl.BIO_meth_set_ctrl(io, [](BIO*, int command, long, void*) -> long {
      return command == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return Common{context, io};
  }

  /// An end is kept from OpenSSL, which would take it for a fault and refuse to write any more.
  static int read_source(BIO* io, char* into, std::size_t room, std::size_t* size) {
    TlsStream& self = of(io);
    const Transfer got = self.source_.read({reinterpret_cast<std::uint8_t*>(into), room});
    if (got.ended && !self.end_of_source_.ended) self.end_of_source_ = got;
    *size = got.bytes;
    const auto mark = got.bytes == 0 ? api().BIO_set_flags : api().BIO_clear_flags;
    mark(io, BIO_FLAGS_READ | BIO_FLAGS_SHOULD_RETRY);
    return got.bytes == 0 ? 0 : 1;
  }

  static int write_sink(BIO* io, const char* bytes, std::size_t size, std::size_t* written) {
    of(io).sink_.append(bytes_of({bytes, size}));
    *written = size;
    return 1;
  }

  static int offer_key(SSL* ssl, const EVP_MD* /*hash*/, const unsigned char** name,
                       std::size_t* name_size, SSL_SESSION** session) {
    TlsStream& self = of(ssl);
    const SharedKey& key = self.keys_->current_keys().front();
    self.offered_name_ = key.name;
    *name = bytes_of(self.offered_name_).data();
    *name_size = key.name.size();
    return make_session(ssl, key, session);
  }

  /// With no session, the handshake goes on to fail for want of a certificate.
  static int find_key(SSL* ssl, const unsigned char* name, std::size_t name_size,
                      SSL_SESSION** session) {
    TlsStream& self = of(ssl);
    *session = nullptr;
    // A greeting can name thousands of keys, and the file is read for only one.
    if (self.was_offered_unknown_key_) return 1;
    const auto& keys = self.keys_->current_keys();
    const auto key = std::ranges::find(keys, text_of({name, name_size}), &SharedKey::name);
    self.was_offered_unknown_key_ = key == keys.end();
    return key == keys.end() ? 1 : make_session(ssl, *key, session);
  }

  static int make_session(SSL* ssl, const SharedKey& key, SSL_SESSION** made) {
    std::unique_ptr<SSL_SESSION, decltype(&SSL_SESSION_free)> session(api().SSL_SESSION_new(),
                                                                      api().SSL_SESSION_free);
    const SSL_CIPHER* const cipher = api().SSL_CIPHER_find(ssl, first_suite_id.data());
    if (!session || cipher == nullptr ||
        api().SSL_SESSION_set1_master_key(session.get(), key.secret.data(), key.secret.size()) !=
            1 ||
        api().SSL_SESSION_set_cipher(session.get(), cipher) != 1 ||
        api().SSL_SESSION_set_protocol_version(session.get(), TLS1_3_VERSION) != 1) {
      return 0;
    }
    *made = session.release();
    return 1;
  }
};

Result<void> TlsStream::prepare() { return Common::get() ? Result<void>() : Common::get().error(); }

TlsStream::TlsStream(Side side, std::shared_ptr<KeyFile> keys, Channel& source, Buffer& sink)
    : keys_(std::move(keys)),
      source_(source),
      sink_(sink),
      ssl_(api().SSL_new(Common::get()->context), api().SSL_free) {
  BIO* const io = ssl_ ? api().BIO_new(Common::get()->io_method) : nullptr;
  if (io == nullptr) throw std::bad_alloc();
  api().BIO_set_data(io, this);
  api().SSL_set_bio(ssl_.get(), io, io);
  if (api().SSL_set_ex_data(ssl_.get(), 0, this) != 1) throw std::bad_alloc();
  (side == Side::dialled ? api().SSL_set_connect_state : api().SSL_set_accept_state)(ssl_.get());
}

Result<bool> TlsStream::shake_hands() {
  forget_errors_of_others();
  if (api().SSL_do_handshake(ssl_.get()) == 1) {
    // Otherwise the peer has shown a certificate, which proves nothing here.
    is_proven_ = api().SSL_session_reused(ssl_.get()) == 1;
    if (!is_proven_) fault_ = "has no shared key";
    has_input_ = api().SSL_has_pending(ssl_.get()) == 1;
    api().SSL_set_default_read_buffer_len(ssl_.get(), read_ahead_size);
  } else {
    note_failure();
  }
  if (!fault_.empty()) return refusal("the peer " + fault_);
  if (is_proven_ || !end_of_source_.ended) return is_proven_;
  return transport_failed(
      "the peer hung up in the TLS handshake; it may speak clear text, or have too many "
      "connections");
}

Transfer TlsStream::read(std::span<std::uint8_t> into) {
  forget_errors_of_others();
  std::size_t filled = 0;
  while (filled < into.size() && fault_.empty() && (filled == 0 || has_input_)) {
    std::size_t size = 0;
    if (api().SSL_read_ex(ssl_.get(), &into[filled], into.size() - filled, &size) != 1) {
      has_input_ = false;
      note_failure();
      break;
    }
    filled += size;
    has_input_ = api().SSL_has_pending(ssl_.get()) == 1;
  }
  if (filled != 0 || into.empty()) return {.bytes = filled};
  return fault_.empty() ? end_of_source_ : Transfer{.ended = true, .error = EPROTO};
}

bool TlsStream::seal(Bytes plain) {
  if (!fault_.empty()) return false;
  if (++records_ % records_for_each_key == 0) {
    api().SSL_key_update(ssl_.get(), SSL_KEY_UPDATE_NOT_REQUESTED);
  }
  std::size_t size = 0;
  if (api().SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &size) == 1) return true;
  note_failure();
  return false;
}

/// After a call that did not succeed. It may only have run out of input.
void TlsStream::note_failure() {
  const unsigned long error = api().ERR_peek_error();
  if (error == 0) {
    if ((api().SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0)
      end_of_source_ = {.ended = true};
    return;
  }
  api().ERR_clear_error();
  if (!is_proven_) {
    fault_ = was_offered_unknown_key_ ? has_other_key : fault_in_handshake(ERR_GET_REASON(error));
  }
  if (fault_.empty()) fault_ = fault_in_record(ERR_GET_REASON(error));
  if (!fault_.empty()) return;
  const char* const words = api().ERR_reason_error_string(error);
  fault_ = fmt::format("broke the rules of TLS 1.3: {}", words != nullptr ? words : "unknown");
}

}  // namespace xipc
