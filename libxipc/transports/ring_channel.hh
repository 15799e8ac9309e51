#pragma once

#include <array>

#include "libxipc/engine/channel.hh"
#include "libxipc/transports/ring.hh"

namespace xipc {

enum class Side : std::uint8_t { caller, target };

/// The memory of one connection. A change to its layout needs a new greeting in shared_memory.cc.
struct RingPair {
  static constexpr std::size_t ring_size = std::size_t{128} * 1024;

  [[nodiscard]] Ring written_by(Side side) {
    const auto index = static_cast<std::size_t>(side);
    return {.state = &states.at(index), .bytes = bytes.at(index)};
  }
  [[nodiscard]] Ring read_by(Side side) {
    return written_by(side == Side::caller ? Side::target : Side::caller);
  }

  std::array<RingState, 2> states;
  std::array<std::array<std::uint8_t, ring_size>, 2> bytes;
};

/// A channel over two rings. A subclass owns their memory, carries wake-ups, and learns of the
/// peer's end.
///
/// So that polling stays one load, a half-close is looked for only on the way to sleep.
class RingChannel : public Channel {
 public:
  Transfer read(std::span<std::uint8_t> into) final;
  Transfer write(Bytes bytes) final;
  void shutdown_write() final;
  SleepPlan prepare_to_sleep(Interest interest) override;
  /// Each write moves cache lines between cores, which costs about as much as several calls.
  [[nodiscard]] std::size_t cheap_batch() const final { return 14; }

 protected:
  void attach(const Ring& incoming, const Ring& outgoing);

  /// From now on writes fail, and reads end once the ring is empty.
  void note_peer_gone();

  virtual void wake_peer() = 0;

 private:
  Transfer complete(const RingMove& move);

  RingReader reader_;
  RingWriter writer_;
  /// What a read of an empty ring gives.
  Transfer when_empty_;
  /// The errno value of every write, once there is one.
  int write_error_ = 0;
};

}  // namespace xipc
