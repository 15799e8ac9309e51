#pragma once

#include "adapter/xorp/daemon_options.hh"
#include "adapter/xorp/received_args.hh"
#include "libxipc/wire/completion.hh"

namespace xipc::adapter {

/// A daemon's callback, as a Completion. XORP's pointer cannot be moved, and this one can.
class DaemonCallback : private XrlSender::Callback {
 public:
  explicit DaemonCallback(const XrlSender::Callback& callback) : ref_ptr(callback) {}
  DaemonCallback(DaemonCallback&& other) noexcept : ref_ptr() {
    _M_ptr = std::exchange(other._M_ptr, nullptr);
    _M_index = other._M_index;
  }

  /// The values are never null, though there may be none, since not every callback checks.
  void operator()(const Outcome& outcome) const {
    ReceivedArgs values;
    if (outcome.error != nullptr) [[unlikely]] {
      get()->dispatch(xrl_error_of(*outcome.error), &values);
      return;
    }
    if (outcome.values.count != 0) {
      if (const auto read = values.read(outcome.values); !read) [[unlikely]] {
        values.clear();
        get()->dispatch(xrl_error_of(read.error()), &values);
        return;
      }
    }
    get()->dispatch(XrlError::OKAY(), &values);
  }

 private:
  static XrlError xrl_error_of(const Error& error) {
    // A module that outlives its finder must not hear of that. BGP would abort.
    if (error.code == ErrorCode::no_finder && is_module()) return {RESOLVE_FAILED, error.note};
    // XORP would turn a code that it does not know into a 220, of which BGP dies.
    const auto code = static_cast<std::uint32_t>(error.code);
    return {XrlError::known_code(code) ? static_cast<XrlErrorCode>(code) : SEND_FAILED, error.note};
  }
};

}  // namespace xipc::adapter
