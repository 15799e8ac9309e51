#pragma once

#include <boost/asio/steady_timer.hpp>

namespace xipc::finder {

/// Hands free memory back to the system every few seconds, for as long as `timer` lives. glibc
/// would keep the peak of a burst of clients, since those that stay pin the top of the heap.
void keep_heap_trimmed(boost::asio::steady_timer& timer);

}  // namespace xipc::finder
