#pragma once

// OpenSSL is loaded when it is first needed, since linking it would slow the start of every
// program. One that has it already, as XORP's daemons and Python do, shares that copy with us. So
// nothing here changes its global settings, and its queue of errors is left empty.

#include <dlfcn.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "libxipc/base/result.hh"

namespace xipc {

/// The functions of libssl and libcrypto that we call, under their own names.
class OpenSsl {
  void* library_;

 public:
  /// Any thread may ask. The library is never unloaded.
  static const Result<OpenSsl>& load();

  // NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared.
#define XIPC_OPENSSL_FUNCTION(name) \
  decltype(&::name) name = reinterpret_cast<decltype(&::name)>(::dlsym(library_, #name))

  XIPC_OPENSSL_FUNCTION(BIO_clear_flags);
  XIPC_OPENSSL_FUNCTION(BIO_get_data);
  XIPC_OPENSSL_FUNCTION(BIO_meth_new);
  XIPC_OPENSSL_FUNCTION(BIO_meth_set_ctrl);
  XIPC_OPENSSL_FUNCTION(BIO_meth_set_read_ex);
  XIPC_OPENSSL_FUNCTION(BIO_meth_set_write_ex);
  XIPC_OPENSSL_FUNCTION(BIO_new);
  XIPC_OPENSSL_FUNCTION(BIO_set_data);
  XIPC_OPENSSL_FUNCTION(BIO_set_flags);
  XIPC_OPENSSL_FUNCTION(ERR_clear_error);
  XIPC_OPENSSL_FUNCTION(ERR_peek_error);
  XIPC_OPENSSL_FUNCTION(ERR_reason_error_string);
  XIPC_OPENSSL_FUNCTION(OPENSSL_init_ssl);
  XIPC_OPENSSL_FUNCTION(SSL_CIPHER_find);
  XIPC_OPENSSL_FUNCTION(SSL_CTX_clear_options);
  XIPC_OPENSSL_FUNCTION(SSL_CTX_ctrl);
  XIPC_OPENSSL_FUNCTION(SSL_CTX_new);
  XIPC_OPENSSL_FUNCTION(SSL_CTX_set_ciphersuites);
  XIPC_OPENSSL_FUNCTION(SSL_CTX_set_num_tickets);
  XIPC_OPENSSL_FUNCTION(SSL_CTX_set_psk_find_session_callback);
  XIPC_OPENSSL_FUNCTION(SSL_CTX_set_psk_use_session_callback);
  XIPC_OPENSSL_FUNCTION(SSL_SESSION_free);
  XIPC_OPENSSL_FUNCTION(SSL_SESSION_new);
  XIPC_OPENSSL_FUNCTION(SSL_SESSION_set1_master_key);
  XIPC_OPENSSL_FUNCTION(SSL_SESSION_set_cipher);
  XIPC_OPENSSL_FUNCTION(SSL_SESSION_set_protocol_version);
  XIPC_OPENSSL_FUNCTION(SSL_do_handshake);
  XIPC_OPENSSL_FUNCTION(SSL_free);
  XIPC_OPENSSL_FUNCTION(SSL_get_ex_data);
  XIPC_OPENSSL_FUNCTION(SSL_has_pending);
  XIPC_OPENSSL_FUNCTION(SSL_key_update);
  XIPC_OPENSSL_FUNCTION(SSL_new);
  XIPC_OPENSSL_FUNCTION(SSL_read_ex);
  XIPC_OPENSSL_FUNCTION(SSL_session_reused);
  XIPC_OPENSSL_FUNCTION(SSL_set_accept_state);
  XIPC_OPENSSL_FUNCTION(SSL_set_bio);
  XIPC_OPENSSL_FUNCTION(SSL_set_connect_state);
  XIPC_OPENSSL_FUNCTION(SSL_set_default_read_buffer_len);
  XIPC_OPENSSL_FUNCTION(SSL_set_ex_data);
  XIPC_OPENSSL_FUNCTION(SSL_get_shutdown);
  XIPC_OPENSSL_FUNCTION(SSL_write_ex);
  XIPC_OPENSSL_FUNCTION(TLS_method);

#undef XIPC_OPENSSL_FUNCTION

 private:
  explicit OpenSsl(void* library) : library_(library) {}
};

}  // namespace xipc
