// The rings live in a memfd, which has no name to leave behind. Touching a mapping that has no
// memory behind it raises SIGBUS, so the file is allocated in full and sealed against shrinking,
// and the caller takes nobody's word for either.

#include "libxipc/transports/shared_memory.hh"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "libxipc/transports/handover.hh"
#include "libxipc/transports/ring_channel.hh"

namespace xipc {
namespace {

/// Ends whose words differ in width must refuse each other.
constexpr std::string_view shm_greeting = sizeof(RingWord) == 8 ? "xipc shm 1\n" : "xipc shm32 1\n";
constexpr int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
constexpr off_t file_size = sizeof(RingPair);
/// The unit of `st_blocks`.
constexpr off_t block_size = 512;

bool allocate(const Descriptor& memory) {
  while (::fallocate(memory.get(), 0, 0, file_size) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

Result<Descriptor> make_memory() {
  constexpr std::string_view action = "cannot make shared memory";
  // Growing a file past this limit does not just fail: it raises SIGXFSZ.
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(RingPair)) {
    return system_failure(action, EFBIG);
  }
  Descriptor memory(::memfd_create("xipc", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!memory || !allocate(memory) || ::fcntl(memory.get(), F_ADD_SEALS, seals) != 0) {
    return system_failure(action, errno);
  }
  return memory;
}

Result<void> check_memory(const Descriptor& memory) {
  const auto refuse = [](const char* fault) {
    return transport_failed(std::string("the target's shared memory ") + fault);
  };
  // The seals come first, since only they make the rest stay true.
  const int sealed = ::fcntl(memory.get(), F_GET_SEALS);
  if (sealed < 0 || (sealed & seals) != seals) return refuse("is not sealed");
  struct statfs system{};
  if (::fstatfs(memory.get(), &system) != 0 || system.f_type != TMPFS_MAGIC) {
    return refuse("is not of ordinary pages");
  }
  struct stat file{};
  if (::fstat(memory.get(), &file) != 0 || file.st_size != file_size) {
    return refuse("has the wrong size");
  }
  if (file.st_blocks * block_size < file_size) return refuse("is not allocated");
  return {};
}

class SharedMemoryChannel final : public RingChannel {
 public:
  explicit SharedMemoryChannel(ControlSocket control) : control_(std::move(control)) {}

  Result<void> offer() {
    const auto memory = make_memory();
    if (!memory) return memory.error();
    if (auto mapped = map(*memory, Side::target); !mapped) return mapped;
    return control_.send(shm_greeting, {&*memory, 1});
  }

  Result<bool> establish() override {
    if (rings_) return true;
    Descriptor memory;
    if (auto got = control_.receive(shm_greeting, {&memory, 1}); !got || !*got) return got;
    if (const auto checked = check_memory(memory); !checked) return checked.error();
    if (const auto mapped = map(memory, Side::caller); !mapped) return mapped.error();
    return true;
  }

  SleepPlan prepare_to_sleep(Interest interest) override {
    if (!rings_) return control_.plan_to_receive();
    SleepPlan plan = RingChannel::prepare_to_sleep(interest);
    if ((interest.read || interest.write) && !control_.closed()) {
      plan.wait_readable(control_.descriptor());
    }
    return plan;
  }

  void woken() override {
    if (!rings_) return;
    control_.take_signals();
    if (control_.closed()) note_peer_gone();
  }

  bool peer_gone() override {
    if (!rings_ || !control_.check_closed()) return false;
    note_peer_gone();
    return true;
  }

  [[nodiscard]] std::optional<Credentials> credentials() const override {
    return control_.credentials();
  }
  [[nodiscard]] Result<Origin> origin(SocketTable& table) const override {
    return control_.origin(table);
  }

 private:
  struct Unmap {
    void operator()(RingPair* rings) const { ::munmap(rings, sizeof(RingPair)); }
  };

  Result<void> map(const Descriptor& memory, Side side) {
    void* address =
        ::mmap(nullptr, sizeof(RingPair), PROT_READ | PROT_WRITE, MAP_SHARED, memory.get(), 0);
    if (address == MAP_FAILED) return system_failure("cannot map shared memory", errno);
    rings_.reset(static_cast<RingPair*>(address));
    attach(rings_->read_by(side), rings_->written_by(side));
    return {};
  }

  void wake_peer() override { control_.signal(); }

  ControlSocket control_;
  /// Null until the handover.
  std::unique_ptr<RingPair, Unmap> rings_;
};

}  // namespace

std::shared_ptr<const Family> make_shared_memory_family() {
  return make_handover_family(handover_of<SharedMemoryChannel>("shm", 40));
}

}  // namespace xipc
