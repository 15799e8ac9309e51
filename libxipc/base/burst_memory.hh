#pragma once

#include <malloc.h>

#include <cstddef>
#include <utility>

namespace xipc {

/// glibc keeps memory that was freed below any block that is still in use. After a burst of calls
/// that can be hundreds of megabytes, which this has it give back.
class BurstMemory {
 public:
  /// Says that a queue which held so many calls has been freed.
  void note_freed(std::size_t calls) {
    constexpr std::size_t burst = 65536;
    is_due_ |= calls >= burst;
  }

  void tick() {
    if (!std::exchange(is_due_, false)) return;
#ifdef __GLIBC__
    ::malloc_trim(0);
#endif
  }

 private:
  bool is_due_ = false;
};

}  // namespace xipc
