#include "libxipc/io/fork_guard.hh"

#include <fcntl.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <mutex>
#include <vector>

namespace xipc {
namespace {

thread_local bool child_takes_over = false;

class GuardedDescriptors {
 public:
  /// It is never destroyed, since a router may be static too.
  static GuardedDescriptors& of_process() {
    static auto& all = *new GuardedDescriptors;
    return all;
  }

  /// Returns a number for remove().
  unsigned add(int descriptor) {
    const auto index = static_cast<std::size_t>(descriptor);
    const std::lock_guard lock(mutex_);
    if (index >= guards_.size()) guards_.resize(index + 1);
    ++guards_[index];
    return generation_;
  }

  void remove(int descriptor, unsigned generation) {
    const std::lock_guard lock(mutex_);
    if (generation == generation_) --guards_[static_cast<std::size_t>(descriptor)];
  }

 private:
  GuardedDescriptors() {
    ::pthread_atfork([] { of_process().mutex_.lock(); }, [] { of_process().mutex_.unlock(); },
                     [] {
                       if (!child_takes_over) of_process().let_go();
                       of_process().mutex_.unlock();
                     });
  }

  /// The numbers stay taken, since their owners may still close them. But the child may reuse
  /// them too, so they are forgotten.
  void let_go() {
    int dead = -1;
    for (int number = 0; number < static_cast<int>(guards_.size()); ++number) {
      if (guards_[static_cast<std::size_t>(number)] == 0) continue;
      if (dead >= 0) {
        ::dup3(dead, number, O_CLOEXEC);
        continue;
      }
      // Closed first, in case the process has no other number left.
      ::close(number);
      const int made = ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
      if (made != number) {
        ::dup3(made, number, O_CLOEXEC);
        ::close(made);
      }
      dead = number;
    }
    guards_.clear();
    ++generation_;
  }

  std::mutex mutex_;
  /// How many guards each number has.
  std::vector<unsigned> guards_;
  unsigned generation_ = 0;
};

}  // namespace

ForkGuard::ForkGuard(int descriptor) : descriptor_(descriptor) {
  if (descriptor_ >= 0) generation_ = GuardedDescriptors::of_process().add(descriptor_);
}

ForkGuard::~ForkGuard() {
  if (descriptor_ >= 0) GuardedDescriptors::of_process().remove(descriptor_, generation_);
}

void expect_takeover_by_child(bool is_expected) { child_takes_over = is_expected; }

}  // namespace xipc
