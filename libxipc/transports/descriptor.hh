#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "libxipc/engine/channel.hh"

namespace xipc {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

/// Interprets what a non-blocking read or write of at least one byte returned, with errno.
inline Transfer transfer_of(ssize_t returned) {
  if (returned > 0) return {.bytes = static_cast<std::size_t>(returned)};
  if (returned == 0) return {.ended = true};
  if (errno == EAGAIN || errno == EINTR) return {};
  return {.ended = true, .error = errno};
}

}  // namespace xipc
