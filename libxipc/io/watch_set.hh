#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "libxipc/io/descriptor.hh"
#include "libxipc/io/reactor.hh"

namespace xipc {

/// Descriptor watches behind one descriptor, which is readable while any that is armed is ready.
///
/// A watch for reading stays in the kernel after it has fired, since it is usually armed again at
/// once. It is taken out only if it turns ready while it is not armed.
class WatchSet {
 public:
  /// Throws SetupError if there is no descriptor to be had.
  WatchSet();

  [[nodiscard]] int descriptor() const { return epoll_.get(); }

  /// The set must outlive the watch.
  std::unique_ptr<Reactor::Watch> make_watch(int descriptor, UniqueFunction<void()> on_ready);

  /// Runs the callbacks of a bounded number of those that are ready. It never waits.
  void dispatch();

 private:
  class Handle;

  struct Entry {
    int descriptor = -1;
    UniqueFunction<void()> on_ready;
    /// Both are sets of EPOLLIN and EPOLLOUT.
    std::uint32_t armed = 0;
    std::uint32_t in_kernel = 0;
  };

  bool tell_kernel(Entry& entry, std::uint32_t events);
  void handle_event(Entry& entry, std::uint32_t events);

  Descriptor epoll_;
  /// By descriptor, so that an event for a watch that has just gone finds nothing.
  std::vector<std::shared_ptr<Entry>> entries_;
};

}  // namespace xipc
