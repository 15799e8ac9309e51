#include "libxipc/io/standard_descriptors.hh"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>

namespace xipc {

[[gnu::constructor]] void reserve_standard_descriptors() {
  std::array<pollfd, 3> standard{
      {{STDIN_FILENO, 0, 0}, {STDOUT_FILENO, 0, 0}, {STDERR_FILENO, 0, 0}}};
  if (::poll(standard.data(), standard.size(), 0) <= 0) return;
  for (const pollfd& descriptor : standard) {
    if ((descriptor.revents & POLLNVAL) == 0) continue;
    const int wrong_way = descriptor.fd == STDIN_FILENO ? O_WRONLY : O_RDONLY;
    // It gets the lowest free number, unless another thread has taken that first.
    const int filler = ::open("/dev/null", wrong_way | O_CLOEXEC);
    if (filler > STDERR_FILENO) ::close(filler);
  }
}

}  // namespace xipc
