#pragma once

#include <memory>
#include <optional>

#include "libxipc/engine/channel.hh"
#include "libxipc/engine/session_context.hh"
#include "libxipc/io/descriptor_watch.hh"
#include "libxipc/io/fork_guard.hh"
#include "libxipc/io/timer.hh"

namespace xipc {

/// Takes channels from a listener until it is destroyed. When it runs out of descriptors it pauses
/// instead of spinning, and callers wait in the backlog.
class Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  /// Must not destroy the acceptor.
  using OnChannel = UniqueFunction<void(std::unique_ptr<Channel>)>;

  Acceptor(EventLoop loop, std::shared_ptr<SessionContext> context,
           std::unique_ptr<Listener> listener, OnChannel on_channel);

  /// While `condition` gives false, callers wait in the backlog.
  void accept_only_if(UniqueFunction<bool()> condition) { may_accept_ = std::move(condition); }

  void start();

  /// Listens again if the address has been lost, and logs that. Call it every few seconds.
  void stay_reachable();

 private:
  void accept_some();

  EventLoop loop_;
  std::shared_ptr<SessionContext> context_;
  std::unique_ptr<Listener> listener_;
  OnChannel on_channel_;
  UniqueFunction<bool()> may_accept_;
  std::optional<DescriptorWatch> watch_;
  /// Set once the loop has run. Until then, a child may be the one to run it.
  std::optional<ForkGuard> fork_guard_;
  Timer pause_;
};

}  // namespace xipc
