#pragma once

#include <memory>

#include "libxipc/io/event_loop.hh"
#include "libxipc/io/reactor.hh"

namespace xipc {

/// Tells when a descriptor that somebody else owns is ready. Destroy it before closing that.
class DescriptorWatch {
 public:
  /// This or arm() throws std::runtime_error if the kernel will not watch the descriptor.
  /// `on_ready` may destroy the watch.
  DescriptorWatch(EventLoop loop, int descriptor, UniqueFunction<void()> on_ready)
      : descriptor_(descriptor),
        watch_(loop.reactor().make_watch(descriptor, std::move(on_ready))) {}

  [[nodiscard]] int descriptor() const { return descriptor_; }

  /// `on_ready` runs once, when the descriptor is ready in that direction, even if it is already.
  /// Asking again before then changes nothing.
  void arm(bool for_writing) { watch_->arm(for_writing); }

  /// Takes back both directions, and has the kernel forget the descriptor until the next arm().
  void disarm() { watch_->disarm(); }

 private:
  int descriptor_;
  std::unique_ptr<Reactor::Watch> watch_;
};

}  // namespace xipc
