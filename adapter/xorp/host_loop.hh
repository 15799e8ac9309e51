#pragma once

#include <memory>

#include "adapter/bridge/busy_descriptors.hh"
#include "adapter/bridge/loop_share.hh"
#include "adapter/xorp/headers.hh"

namespace xipc::adapter {

/// libxipc's place in XORP's event loop, of which a process has one. Its routers share it.
class HostLoop final : public LoopShare, public std::enable_shared_from_this<HostLoop> {
 public:
  /// The one that exists, or else a new one. Throws SetupError.
  static std::shared_ptr<HostLoop> of(::EventLoop& loop);

  /// Null while the process has no router.
  static HostLoop* current() { return current_; }

  explicit HostLoop(::EventLoop& loop);
  HostLoop(const HostLoop&) = delete;
  HostLoop& operator=(const HostLoop&) = delete;
  ~HostLoop();

  [[nodiscard]] BusyDescriptors& busy_descriptors() { return busy_descriptors_; }

 private:
  static inline HostLoop* current_ = nullptr;

  ::EventLoop& loop_;
  BusyDescriptors busy_descriptors_{guest().descriptor()};
};

}  // namespace xipc::adapter
