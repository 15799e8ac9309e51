#pragma once

#include <utility>

#include "libxipc/base/unique_function.hh"

namespace xipc {

/// Keeps a method, a watch or an observer in place until it is destroyed. It may outlive its
/// router, and may be destroyed from inside the callback that it keeps.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  explicit Subscription(UniqueFunction<void()> cancel) : cancel_(std::move(cancel)) {}

  Subscription(Subscription&&) noexcept = default;
  Subscription& operator=(Subscription&& other) noexcept {
    if (this != &other) {
      cancel();
      cancel_ = std::move(other.cancel_);
    }
    return *this;
  }
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { cancel(); }

  void cancel() {
    if (cancel_) std::exchange(cancel_, {})();
  }

  /// Leaves it in place for the life of the router.
  void detach() { cancel_ = {}; }

 private:
  UniqueFunction<void()> cancel_;
};

}  // namespace xipc
