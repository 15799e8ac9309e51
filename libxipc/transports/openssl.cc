#include "libxipc/transports/openssl.hh"

#include <fmt/format.h>

namespace xipc {

const Result<OpenSsl>& OpenSsl::load() {
  static_assert(OPENSSL_VERSION_MAJOR >= 3);
  static const auto& loaded = *new Result<OpenSsl>([]() -> Result<OpenSsl> {
    const std::string file = fmt::format("libssl.so.{}", OPENSSL_SHLIB_VERSION);
    void* const library = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr)
      return transport_failed(fmt::format("tls needs OpenSSL: {}", ::dlerror()));
    const OpenSsl functions(library);
    // A static router closes its connections after the handlers of exit() have run.
    functions.OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, nullptr);
    return functions;
  }());
  return loaded;
}

}  // namespace xipc
