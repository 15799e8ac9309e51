#pragma once

#include <malloc.h>

#include <cstddef>
#include <cstdint>

/// Defined only where a sanitizer has replaced malloc.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace xipc::test {

/// Measures the heap from when it is made. Memory counts once it is allocated, touched or not.
class HeapMeter {
 public:
  [[nodiscard]] std::int64_t growth() const { return in_use() - start_; }

 private:
  static std::int64_t in_use() {
    if (&__sanitizer_get_current_allocated_bytes != nullptr) {
      return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
    }
    const auto heap = ::mallinfo2();
    return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
  }

  std::int64_t start_ = in_use();
};

}  // namespace xipc::test
