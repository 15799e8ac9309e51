#include "tools/call_xrl/standard_input.hh"

#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace xipc::tools {
namespace {

constexpr std::chrono::milliseconds idle_period{250};

bool is_readable(std::chrono::milliseconds patience) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  return ::poll(&input, 1, static_cast<int>(patience.count())) > 0;
}

/// A pipe with no name can never get another writer.
bool can_grow_after_its_end() {
  struct stat file{};
  struct statfs file_system{};
  if (::fstat(STDIN_FILENO, &file) != 0 || ::fstatfs(STDIN_FILENO, &file_system) != 0) return false;
  return S_ISREG(file.st_mode) || (S_ISFIFO(file.st_mode) && file_system.f_type != PIPEFS_MAGIC);
}

}  // namespace

ByteSource standard_input(bool follows, std::function<void()> on_idle) {
  return [read = descriptor_source(STDIN_FILENO), is_endless = follows && can_grow_after_its_end(),
          on_idle = std::move(on_idle)] {
    while (true) {
      for (bool ready = is_readable({}); !ready; ready = is_readable(idle_period)) on_idle();
      const std::string_view bytes = read();
      if (!bytes.empty() || !is_endless) return bytes;
      on_idle();
      std::this_thread::sleep_for(idle_period);
    }
  };
}

}  // namespace xipc::tools
