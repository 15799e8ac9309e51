#pragma once

// How two of our ends learn that they may send more than XORP's frames.
//
// A caller numbers its frames from `first_seqno`. To XORP, and to any other target, that is a
// number like the rest. One of ours takes it as a greeting, and at once sends a keepalive answer
// whose flags list what it supports. So the greeting costs no byte, and calls do not wait for it.

#include <cstdint>

namespace xipc::agreement {

/// "xipc", in ASCII.
inline constexpr std::uint32_t first_seqno = 0x78697063;

/// The flags of each keepalive answer to a caller that has greeted. It ignores those that it does
/// not know.
enum Flag : std::uint8_t {
  /// The caller may use the short form. Once it has, the target may too.
  short_form = 0x01,
  /// The caller may send `give_up`. The target answers that call at once, if it has not already.
  giving_up = 0x02,
  /// The target sends `forget_key`, with the keyed method as its note, for a key that is stale.
  stale_keys = 0x04,
  /// Not a feature, but news: see Budget::is_crowded().
  crowded = 0x80,
};

inline constexpr std::uint8_t our_features = short_form | giving_up | stale_keys;

}  // namespace xipc::agreement
