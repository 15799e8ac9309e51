#pragma once

#include <cstdint>
#include <span>

#include "libxipc/base/result.hh"
#include "libxipc/io/descriptor.hh"

namespace xipc {

/// Puts questions to the kernel, which answers each at once and in one message.
class Netlink {
 public:
  explicit Netlink(int protocol) : protocol_(protocol) {}

  /// ask() does this too, but by then the process may have run out of descriptors.
  Result<void> open();

  /// Gives 0 and fills `answer`, or gives the errno value with which the kernel declined. Fails if
  /// the kernel could not be asked.
  template <typename Question, typename Answer>
  Result<int> ask(std::uint16_t type, Question question, Answer& answer) {
    return exchange(type, std::as_writable_bytes(std::span(&question, 1)),
                    std::as_writable_bytes(std::span(&answer, 1)));
  }

 private:
  Result<int> exchange(std::uint16_t type, std::span<std::byte> question,
                       std::span<std::byte> answer);

  int protocol_;
  Descriptor socket_;
};

}  // namespace xipc
