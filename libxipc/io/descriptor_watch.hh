#pragma once

#include <memory>

#include "libxipc/io/event_loop.hh"

namespace xipc {

/// Tells when a descriptor that somebody else owns is ready. Destroy it before closing that.
class DescriptorWatch {
 public:
  /// Throws std::runtime_error if the kernel will not watch the descriptor.
  DescriptorWatch(EventLoop loop, int descriptor, UniqueFunction<void()> on_ready);
  DescriptorWatch(const DescriptorWatch&) = delete;
  DescriptorWatch& operator=(const DescriptorWatch&) = delete;
  ~DescriptorWatch();

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// `on_ready` runs once, when the descriptor is ready in that direction, even if it is already.
  /// Asking again before then changes nothing.
  void arm(bool for_writing);

 private:
  struct State;

  int descriptor_;
  std::shared_ptr<State> state_;
};

}  // namespace xipc
