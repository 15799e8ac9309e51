// Drives a channel over small rings while its peer stores whatever it likes in the shared words.
//
// An input is a ring size, a starting position, and then steps of three bytes each. Whatever the
// peer does, the channel must stay inside its rings, and must either move or let its owner sleep.
// Until the peer first lies, every byte must also arrive in order.

#include <cerrno>
#include <cstdlib>
#include <vector>

#include "libxipc/transports/ring_channel.hh"

namespace xipc {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

/// Its bytes are an allocation of their own, so that ASan sees a step outside them.
struct OwnedRing {
  OwnedRing(std::size_t size, std::uint64_t start) : bytes(size), ring{&state, bytes, start} {
    state.written.store(start);
    state.consumed.store(start);
  }

  RingState state{};
  std::vector<std::uint8_t> bytes;
  Ring ring;
};

/// Writes the bytes 0, 1, 2 and so on, and expects to read the same.
class CountingEnd final : public RingChannel {
 public:
  CountingEnd(const OwnedRing& incoming, const OwnedRing& outgoing) {
    attach(incoming.ring, outgoing.ring);
  }

  Transfer write_some(std::size_t size) {
    std::vector<std::uint8_t> bytes(size);
    for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>(sent_ + i);
    const Transfer moved = checked(write(bytes), size);
    sent_ += moved.bytes;
    return moved;
  }

  Transfer read_some(std::size_t size) {
    std::vector<std::uint8_t> bytes(size);
    const Transfer moved = checked(read(bytes), size);
    for (std::size_t i = 0; i < moved.bytes; ++i) {
      require(bytes[i] == static_cast<std::uint8_t>(received_++) || !trusting);
    }
    return moved;
  }

  bool peer_gone() override { return false; }

  bool trusting = true;

 private:
  Transfer checked(const Transfer& moved, std::size_t most) {
    require(moved.bytes <= most && !(moved.ended && moved.bytes > 0));
    require(!blamed_peer_ || moved.error == EPROTO);
    blamed_peer_ = moved.error == EPROTO;
    require(!(blamed_peer_ && trusting));
    return moved;
  }

  void wake_peer() override {}

  std::size_t sent_ = 0;
  std::size_t received_ = 0;
  bool blamed_peer_ = false;
};

bool got_on(const Transfer& moved) { return moved.bytes > 0 || moved.ended; }

/// Near lies find the edges of the checks, and far ones their arithmetic.
void lie(RingState& state, std::uint8_t which, std::uint8_t amount) {
  const std::array words{&state.written, &state.consumed, &state.reader_asleep,
                         &state.writer_asleep, &state.finished};
  SharedWord& word = *words.at(which % 8U % words.size());
  const auto change = static_cast<std::uint64_t>(std::int64_t{static_cast<std::int8_t>(amount)});
  word.store(word.load() + (change << (which / 8U * 2)));
}

void run(Bytes input) {
  if (input.size() < 2) return;
  const std::size_t size = std::size_t{1} << input[0] % 9U;
  constexpr std::array<std::uint64_t, 3> edges{0, std::uint64_t{1} << 32, std::uint64_t{1} << 63};
  const std::uint64_t start = edges.at(input[0] / 9U % edges.size()) - input[1];
  OwnedRing there(size, start);
  OwnedRing back(size, start);
  CountingEnd one(back, there);
  CountingEnd other(there, back);

  for (Bytes steps = input.subspan(2); steps.size() >= 3; steps = steps.subspan(3)) {
    const bool is_one = steps[0] % 2 == 0;
    CountingEnd& end = is_one ? one : other;
    switch (steps[0] / 2 % 6) {
      case 0:
        end.write_some(steps[1]);
        break;
      case 1:
        end.read_some(steps[1]);
        break;
      case 2:
        require(!end.prepare_to_sleep({.read = true}).ready || got_on(end.read_some(1)));
        break;
      case 3:
        require(!end.prepare_to_sleep({.write = true}).ready || got_on(end.write_some(1)));
        break;
      case 4:
        end.shutdown_write();
        break;
      default:
        one.trusting = other.trusting = false;
        lie(is_one ? there.state : back.state, steps[1], steps[2]);
    }
  }
}

}  // namespace
}  // namespace xipc

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  xipc::run({data, size});
  return 0;
}
