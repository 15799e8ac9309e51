// The ceiling for a transport: move a call's bytes, count them, parse nothing and never sleep.
//
// A Link has `read(span)` and `write(span)`. Neither blocks; each returns the bytes it moved.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <span>
#include <system_error>
#include <vector>

#include "bench/peers/harness.hh"

namespace bench {

inline constexpr std::size_t bare_buffer_size = 65536;  // Holds the largest window of requests.

template <typename Value>
Value checked(Value result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

/// A Link over non-blocking descriptors, which stay open until the program ends.
struct DescriptorLink {
  int input = -1;
  int output = -1;

  [[nodiscard]] std::size_t read(std::span<char> room) const {
    const ssize_t count = ::read(input, room.data(), room.size());
    require(count != 0, "the other end hung up");
    return moved(count, "read");
  }

  [[nodiscard]] std::size_t write(std::span<const char> bytes) const {
    return moved(::write(output, bytes.data(), bytes.size()), "write");
  }

 private:
  static std::size_t moved(ssize_t count, const char* call) {
    return count < 0 && errno == EAGAIN ? 0 : static_cast<std::size_t>(checked(count, call));
  }
};

template <typename Link>
void write_all(Link& link, std::span<const char> bytes) {
  while (!bytes.empty()) bytes = bytes.subspan(link.write(bytes));
}

/// Answers all the whole requests of each read with one write.
template <typename Link>
[[noreturn]] void bare_serve(Link link) {
  std::vector<char> buffer(bare_buffer_size);
  for (std::size_t unanswered = 0;; unanswered %= request_size) {
    unanswered += link.read(buffer);
    write_all(link, std::span(buffer).first(unanswered / request_size * reply_size));
  }
}

/// Refills the window with one write after each read.
template <typename Link, Link (*connect)(const std::string&)>
class BareCaller {
 public:
  explicit BareCaller(const std::string& path) : link_(connect(path)) {}

  void run(std::uint64_t calls, std::uint64_t window) {
    std::uint64_t sent = 0;
    for (std::uint64_t received = 0; received < calls * reply_size;) {
      const std::uint64_t allowed = std::min(calls, received / reply_size + window);
      write_all(link_, std::span(buffer_).first((allowed - sent) * request_size));
      sent = allowed;
      received += link_.read(buffer_);
    }
  }

 private:
  Link link_;
  std::vector<char> buffer_ = std::vector<char>(bare_buffer_size);
};

}  // namespace bench
