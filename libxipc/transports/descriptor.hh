#pragma once

#include <cerrno>

#include "libxipc/engine/channel.hh"
#include "libxipc/io/descriptor.hh"

namespace xipc {

/// Interprets what a non-blocking read or write of at least one byte returned, with errno.
inline Transfer transfer_of(ssize_t returned) {
  if (returned > 0) return {.bytes = static_cast<std::size_t>(returned)};
  if (returned == 0) return {.ended = true};
  if (errno == EAGAIN || errno == EINTR) return {};
  return {.ended = true, .error = errno};
}

}  // namespace xipc
