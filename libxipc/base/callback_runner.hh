#pragma once

#include <exception>
#include <functional>
#include <utility>

namespace xipc {

/// Runs a user's callbacks, so that an exception cannot leave the library's work half done.
struct CallbackRunner {
  template <typename Callback, typename... Arguments>
  void run_callback(Callback& callback, Arguments&&... arguments) const {
    try {
      callback(std::forward<Arguments>(arguments)...);
    } catch (...) {
      defer_exception(std::current_exception());
    }
  }

  /// Takes the exception, to throw it again where that is safe.
  std::function<void(std::exception_ptr)> defer_exception;
};

}  // namespace xipc
