#pragma once

// Drives channels and listeners as their contract says, with no event loop. Every wait is bounded,
// and one that runs out throws.

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "libxipc/transports/descriptor.hh"
#include "libxipc/transports/family.hh"

namespace xipc::transport_test {

using Milliseconds = std::chrono::milliseconds;

/// Longer than any delay that a loaded machine causes, so running out of it means a stall.
constexpr Milliseconds patience{20'000};

/// Bytes in which any that are lost, repeated or swapped show.
std::string pattern(std::size_t size, std::uint32_t seed = 1);

/// Owns a channel, and sleeps only as its plans say.
class Endpoint {
 public:
  explicit Endpoint(std::unique_ptr<Channel> channel);

  Channel* operator->() const { return channel_.get(); }
  void close() { channel_.reset(); }

  /// False if nothing ended the sleep in time.
  bool sleep(Interest interest, Milliseconds limit);
  void wait(Interest interest);

  /// Whether the channel lets its owner sleep, after a few wake-ups for what is past.
  bool comes_to_rest(Interest interest);

  Result<void> establish();

  void send(std::string_view bytes);

  /// Writes the start of `bytes` until there is no room, and says how much that was.
  std::size_t fill(std::string_view bytes);

  /// Writes until the channel ends.
  Transfer send_until_end();

  /// One read, which may give nothing.
  Transfer read_some(std::string& onto, std::size_t most);

  std::string receive(std::size_t size);

  struct Rest {
    std::string bytes;
    int error = 0;
  };
  Rest receive_until_end();

 private:
  /// Declared first, since the channel may ring it until it is destroyed.
  Descriptor bell_;
  std::unique_ptr<Channel> channel_;
};

/// Owns a listener.
class Door {
 public:
  explicit Door(std::unique_ptr<Listener> listener);

  Listener* operator->() const { return listener_.get(); }
  void close() { listener_.reset(); }

  /// False if the listener signalled no arrival in time.
  bool sleep(Milliseconds limit);
  Endpoint accept();

 private:
  Descriptor bell_;
  std::unique_ptr<Listener> listener_;
};

struct Connection {
  Endpoint caller;
  Endpoint target;
};

/// Sets up both ends on one thread.
Connection connect(const Family& family, Door& door);

/// Dials and establishes, for a target that accepts elsewhere or not at all.
Result<Endpoint> call(const Family& family, std::string_view address);

}  // namespace xipc::transport_test
