#pragma once

// All that a transport must provide: a reliable, ordered stream of bytes that never blocks.
// Framing, pipelining, limits and keepalives are the engine's.

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/base/bytes.hh"
#include "libxipc/base/peer.hh"
#include "libxipc/base/result.hh"
#include "libxipc/base/subscription.hh"

namespace xipc {

class SocketTable;

/// The outcome of a read or a write. No bytes and no end means "not now".
struct Transfer {
  std::size_t bytes = 0;
  /// Nothing more will ever move in this direction. Comes with no bytes.
  bool ended = false;
  /// With `ended`: an errno value, or 0 for an orderly end. EPROTO blames the peer.
  int error = 0;
};

/// What the owner of a channel is waiting for.
struct Interest {
  bool read = false;
  bool write = false;
};

/// How to sleep until a channel may be able to move.
struct SleepPlan {
  struct Wait {
    int descriptor = -1;
    bool for_writing = false;
  };

  void wait_readable(int descriptor) { waits.at(count++) = {descriptor, false}; }
  void wait_writable(int descriptor) { waits.at(count++) = {descriptor, true}; }

  /// At most three descriptors over a channel's life, each open until the channel is destroyed.
  std::array<Wait, 3> waits{};
  std::size_t count = 0;
  /// It can move already, so do not sleep.
  bool ready = false;
  /// Nothing will signal progress, so look again in a few milliseconds.
  bool retry_soon = false;
};

/// Wakes the owner of a channel or a listener that has no descriptor. Any thread may call it until
/// that channel or listener is destroyed.
using Waker = std::function<void()>;

/// Where a peer is, for deciding whether to admit it. Empty if the family cannot know.
struct Origin {
  /// For a peer on this host.
  std::optional<uid_t> user{};
  /// The groups of its process, as far as the kernel tells them.
  std::vector<gid_t> groups{};
  /// For a peer on another host: the numeric address.
  std::string remote_host{};
};

/// The end of a connection that one side would not have, where a 210 is one that broke.
inline Error refusal(std::string reason) { return command_failed(std::move(reason)); }
inline bool is_refusal(const Error& error) { return error.code == ErrorCode::command_failed; }

/// One end of a connection. It belongs to one thread, and destroying it closes it. Bytes that were
/// written before then still reach the peer.
class XIPC_API Channel {
 public:
  Channel() = default;
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  virtual ~Channel() = default;

  /// Advances the connection's set-up. Called, with sleeps between, until it gives true or fails.
  /// Nothing is read or written before that.
  virtual Result<bool> establish() { return true; }

  virtual Transfer read(std::span<std::uint8_t> into) = 0;
  virtual Transfer write(Bytes bytes) = 0;

  /// The peer reads all that was written and then an orderly end. Reading goes on.
  virtual void shutdown_write() = 0;

  /// Called just before each sleep. The plan must end the sleep if the channel can move as
  /// `interest` asks, now or later, and should not end it again and again for anything else.
  virtual SleepPlan prepare_to_sleep(Interest interest) = 0;

  /// Called when a descriptor of a plan became ready, even if the owner was awake by then. An owner
  /// that stays busy may drop the plan, so each must name all that it waits for.
  virtual void woken() {}

  /// Called once, before establish().
  virtual void set_waker(const Waker& /*waker*/) {}

  /// Whether the peer is known to have closed both directions. Asked rarely, by an owner that is
  /// not reading.
  virtual bool peer_gone() = 0;

  /// Whether the network is losing what was written, as it does not for a peer that is merely busy.
  /// Asked only after a long silence.
  [[nodiscard]] virtual bool is_cut_off() const { return false; }

  [[nodiscard]] virtual std::optional<Credentials> credentials() const { return std::nullopt; }

  /// Asked once: as soon as the channel is accepted, or when a dialled one is established.
  [[nodiscard]] virtual Result<Origin> origin(SocketTable& /*table*/) const {
    const auto peer = credentials();
    return peer ? Origin{.user = peer->uid, .groups = {peer->gid}} : Origin{};
  }

  /// Whether the peer is on this host, so that its death is sure to end the channel. Asked only
  /// after a long silence, perhaps before the channel is established.
  [[nodiscard]] virtual bool is_local() const { return credentials().has_value(); }

  /// The peer's address, for a family that has one worth showing.
  [[nodiscard]] virtual std::string peer_address() const { return {}; }

  /// The fewest frames that are worth a write of their own while both ends poll. Zero if whole
  /// batches are always faster.
  [[nodiscard]] virtual std::size_t cheap_batch() const { return 0; }

  /// How many bytes it has begun to send, beyond those that write() has reported. The next write
  /// must start with the same bytes.
  [[nodiscard]] virtual std::size_t bytes_begun() const { return 0; }

  /// What the peer did wrong, after EPROTO or a set-up that took too long, in words that follow
  /// "the peer". It may be empty.
  [[nodiscard]] virtual std::string fault() const { return {}; }

  /// For a family on which establish() is what admits a peer: it keeps `token` until then.
  virtual void hold_while_unproven(Subscription token) { token.cancel(); }
};

/// Accepts channels. Destroying it removes its endpoint.
class XIPC_API Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  /// What callers dial. It holds none of `/?,+%` and no blank.
  [[nodiscard]] virtual std::string address() const = 0;

  /// Null if nobody is waiting. After a failure, accepting pauses and is tried again.
  virtual Result<std::unique_ptr<Channel>> accept() = 0;

  /// Readable while somebody is waiting; or -1, and the waker is called on each arrival.
  [[nodiscard]] virtual int descriptor() const = 0;
  virtual void set_waker(const Waker& /*waker*/) {}

  /// Whether callers can no longer dial the address, as when its file was deleted.
  [[nodiscard]] virtual bool has_lost_address() const { return false; }

  /// Listens at the same address again. Nothing watches the descriptor meanwhile.
  virtual Result<void> regain_address() { return {}; }
};

}  // namespace xipc
