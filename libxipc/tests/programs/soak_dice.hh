#pragma once

#include <random>
#include <vector>

#include "libxipc/xipc.hh"

namespace xipc::soak {

/// Random choices, and random slices of one block of random bytes.
class Dice {
 public:
  explicit Dice(std::uint32_t seed) : engine_(seed), noise_(2 * largest_payload) {
    // Drawing every byte would make each restart slow.
    for (std::size_t i = 0; i < noise_.size(); i += 1 + up_to(64)) {
      noise_[i] = static_cast<std::uint8_t>(engine_());
    }
  }

  std::size_t up_to(std::size_t most) { return engine_() % (most + 1); }
  bool one_in(std::size_t count) { return up_to(count - 1) == 0; }

  Bytes payload() {
    const std::size_t size = up_to(one_in(200) ? largest_payload : 500);
    return Bytes(noise_).subspan(up_to(largest_payload), size);
  }

 private:
  /// More than any ring, pipe or socket holds, so that some faults strike in the middle of a frame.
  static constexpr std::size_t largest_payload = 300'000;

  std::minstd_rand engine_;
  std::vector<std::uint8_t> noise_;
};

}  // namespace xipc::soak
