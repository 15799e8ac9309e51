#include "finder/main_heap.hh"

#include <malloc.h>

#include <chrono>

namespace xipc::finder {

void keep_heap_trimmed([[maybe_unused]] boost::asio::steady_timer& timer) {
#ifdef __GLIBC__
  constexpr auto interval = std::chrono::seconds(5);
  timer.expires_after(interval);
  timer.async_wait([&timer](const boost::system::error_code& cancelled) {
    if (cancelled) return;
    ::malloc_trim(0);
    keep_heap_trimmed(timer);
  });
#endif
}

}  // namespace xipc::finder
