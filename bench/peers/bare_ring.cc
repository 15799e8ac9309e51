// The bare loop over two rings in shared memory. Bytes are copied in and out.
#include <fcntl.h>
#include <sys/mman.h>

#include <array>
#include <atomic>

#include "bench/peers/bare_loop.hh"

namespace bench {
namespace {

constexpr std::size_t ring_size = 65536;
constexpr std::size_t cache_line_pair = 128;  // Processors fetch lines two at a time.

struct Ring {
  alignas(cache_line_pair) std::atomic<std::uint64_t> written;
  alignas(cache_line_pair) std::atomic<std::uint64_t> consumed;
  alignas(cache_line_pair) std::array<char, ring_size> bytes;
};

struct Mapping {
  Ring requests;
  Ring replies;
};

class RingLink {
 public:
  RingLink(Ring& input, Ring& output) : input_(&input), output_(&output) {}

  std::size_t read(std::span<char> room) {
    const std::size_t offset = consumed_ % ring_size;
    const std::size_t available = input_->written.load(std::memory_order_acquire) - consumed_;
    const std::size_t count = std::min({room.size(), available, ring_size - offset});
    if (count == 0) return 0;
    std::copy_n(&input_->bytes[offset], count, room.data());
    input_->consumed.store(consumed_ += count, std::memory_order_release);
    return count;
  }

  std::size_t write(std::span<const char> bytes) {
    if (limit_ - written_ < bytes.size()) {
      limit_ = output_->consumed.load(std::memory_order_acquire) + ring_size;
    }
    const std::size_t offset = written_ % ring_size;
    const std::size_t room = limit_ - written_;
    const std::size_t count = std::min({bytes.size(), room, ring_size - offset});
    std::copy_n(bytes.data(), count, &output_->bytes[offset]);
    output_->written.store(written_ += count, std::memory_order_release);
    return count;
  }

 private:
  Ring* input_;
  Ring* output_;
  std::uint64_t consumed_ = 0;
  std::uint64_t written_ = 0;
  std::uint64_t limit_ = ring_size;  // How far we may write, as of the last look at the reader.
};

Mapping& map(int file) {
  void* memory = ::mmap(nullptr, sizeof(Mapping), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  require(memory != MAP_FAILED, "cannot map the rings");
  return *static_cast<Mapping*>(memory);
}

/// `path` only links to the memory, so that no write-back to a disk disturbs the loop.
void serve(const std::string& path) {
  const int file = checked(::memfd_create("bare_ring", 0), "memfd_create");
  checked(::ftruncate(file, sizeof(Mapping)), "ftruncate");
  const std::string name = "/proc/" + std::to_string(::getpid()) + "/fd/" + std::to_string(file);
  checked(::symlink(name.c_str(), path.c_str()), path.c_str());
  Mapping& mapping = map(file);
  announce_ready();
  bare_serve(RingLink(mapping.requests, mapping.replies));
}

RingLink dial(const std::string& path) {
  Mapping& mapping = map(checked(::open(path.c_str(), O_RDWR), path.c_str()));
  return {mapping.replies, mapping.requests};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using Caller = bench::BareCaller<bench::RingLink, bench::dial>;
  return bench::peer_main<Caller>(argc, argv, bench::serve);
}
