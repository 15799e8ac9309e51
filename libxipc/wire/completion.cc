#include "libxipc/wire/completion.hh"

namespace xipc {

Error in_method(Error error, std::string_view method) {
  error.method = method;
  return error;
}

Error copy_in_method(const Error& error, std::string_view method) {
  return in_method(error, method);
}

Error wrong_reply(const Error& mismatch, std::string_view method) {
  return {ErrorCode::bad_reply, mismatch.note, std::string(method)};
}

}  // namespace xipc
