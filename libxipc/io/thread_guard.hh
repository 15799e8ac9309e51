#pragma once

#include <atomic>
#include <stdexcept>
#include <thread>

namespace xipc {

/// Held by each of the library's handlers while it runs. The library takes no locks, so a second
/// thread in one io_context must be stopped before it touches anything.
class ThreadGuard {
 public:
  /// The thread that is inside, if any.
  using Occupant = std::atomic<std::thread::id>;

  explicit ThreadGuard(Occupant& occupant) : occupant_(occupant) {
    if (!occupant.compare_exchange_strong(outer_, std::this_thread::get_id()) &&
        outer_ != std::this_thread::get_id()) {
      throw std::logic_error(
          "two threads run one io_context, but libxipc's routers belong to one thread: give each "
          "thread an io_context and a router of its own");
    }
  }
  ThreadGuard(const ThreadGuard&) = delete;
  ThreadGuard& operator=(const ThreadGuard&) = delete;
  ~ThreadGuard() { occupant_.store(outer_, std::memory_order_release); }

 private:
  Occupant& occupant_;
  std::thread::id outer_;
};

}  // namespace xipc
