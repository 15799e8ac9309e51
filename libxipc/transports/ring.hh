#pragma once

// A ring of bytes between one writer and one reader, which need not trust each other.
//
// Positions count bytes and wrap only when they overflow. Each side works from a private copy of
// its own, and checks the other's whenever it loads it. So whatever is scribbled over the shared
// memory, a side touches nothing outside the ring.
//
// A side that wants to sleep sets its flag and then looks at the other's position. A side that
// publishes its position then looks at the other's flag. All four steps are sequentially
// consistent, so at least one side sees what the other did, and no wake-up is lost.
//
// The reader publishes only once in a quarter of the ring, which keeps its cache line still during
// short exchanges. That cannot strand the writer: a ring that looks full holds over three quarters
// unread, so the reader publishes before it runs dry.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

#include "libxipc/base/bytes.hh"

namespace xipc {

/// Atomics that take a lock do not work between processes, and on 32-bit MIPS the wide ones do.
using RingWord = std::conditional_t<std::atomic_ref<std::uint64_t>::is_always_lock_free,
                                    std::uint64_t, std::uint32_t>;

/// A word with two cache lines to itself, since processors fetch lines in pairs.
class alignas(128) SharedWord {
 public:
  [[nodiscard]] RingWord load() { return std::atomic_ref(value_).load(); }
  void store(RingWord value) { std::atomic_ref(value_).store(value); }

  /// Whether the flag was set. Only then is its cache line written.
  bool take() { return load() != 0 && std::atomic_ref(value_).exchange(0) != 0; }

 private:
  static_assert(std::atomic_ref<RingWord>::is_always_lock_free);
  RingWord value_;
};

/// All zero is an empty ring, so fresh memory needs no setting up.
struct RingState {
  SharedWord written;
  SharedWord consumed;
  SharedWord reader_asleep;
  SharedWord writer_asleep;
  /// Set after the last byte is published.
  SharedWord finished;
};

/// Where a ring lives.
struct Ring {
  RingState* state = nullptr;
  /// Its size is a power of two.
  std::span<std::uint8_t> bytes{};
  /// Where both positions begin.
  RingWord start = 0;

  [[nodiscard]] std::size_t offset_of(RingWord position) const {
    return position & (bytes.size() - 1);
  }
};

struct RingMove {
  std::size_t bytes = 0;
  /// The other side sleeps, and this is the only notice of it.
  bool wake_peer = false;
  /// The other side published an impossible position.
  bool corrupt = false;
};

class RingReader {
 public:
  RingReader() = default;
  explicit RingReader(const Ring& ring)
      : ring_(ring), position_(ring.start), published_(ring.start) {}

  [[nodiscard]] bool empty() const { return ring_.state->written.load() == position_; }

  RingMove read(std::span<std::uint8_t> into) {
    if (unread_ < into.size()) {
      const RingWord unread = ring_.state->written.load() - position_;
      if (unread < unread_ || unread > ring_.bytes.size()) return {.corrupt = true};
      unread_ = unread;
    }
    const std::size_t size = std::min(unread_, into.size());
    if (size == 0) return {};

    const std::size_t offset = ring_.offset_of(position_);
    const std::size_t first = std::min(size, ring_.bytes.size() - offset);
    std::memcpy(into.data(), &ring_.bytes[offset], first);
    if (first < size) std::memcpy(&into[first], ring_.bytes.data(), size - first);
    position_ += size;
    unread_ -= size;

    if (position_ - published_ < ring_.bytes.size() / 4) return {.bytes = size};
    published_ = position_;
    ring_.state->consumed.store(position_);
    return {.bytes = size, .wake_peer = ring_.state->writer_asleep.take()};
  }

  /// True if the writer will be told to wake us, and false if there is no need to wait.
  [[nodiscard]] bool ask_to_be_woken() const {
    ring_.state->reader_asleep.store(1);
    if (empty() && !writer_finished()) return true;
    ring_.state->reader_asleep.store(0);
    return false;
  }

  /// Once this is true, a ring that is empty stays so.
  [[nodiscard]] bool writer_finished() const { return ring_.state->finished.load() != 0; }

 private:
  Ring ring_;
  RingWord position_ = 0;
  RingWord published_ = 0;
  /// As of the last look at the writer's position.
  std::size_t unread_ = 0;
};

class RingWriter {
 public:
  RingWriter() = default;
  explicit RingWriter(const Ring& ring)
      : ring_(ring), position_(ring.start), room_(ring.bytes.size()) {}

  RingMove write(Bytes bytes) {
    if (room_ < bytes.size()) {
      const RingWord room = published_room();
      if (room < room_ || room > ring_.bytes.size()) return {.corrupt = true};
      room_ = room;
    }
    const std::size_t size = std::min(room_, bytes.size());
    if (size == 0) return {};

    const std::size_t offset = ring_.offset_of(position_);
    const std::size_t first = std::min(size, ring_.bytes.size() - offset);
    std::memcpy(&ring_.bytes[offset], bytes.data(), first);
    if (first < size) std::memcpy(ring_.bytes.data(), &bytes[first], size - first);
    position_ += size;
    room_ -= size;

    ring_.state->written.store(position_);
    return {.bytes = size, .wake_peer = ring_.state->reader_asleep.take()};
  }

  /// Ends the stream.
  [[nodiscard]] RingMove finish() const {
    ring_.state->finished.store(1);
    return {.wake_peer = ring_.state->reader_asleep.take()};
  }

  /// True if the reader will be told to wake us, and false if there is no need to wait.
  [[nodiscard]] bool ask_to_be_woken() const {
    if (room_ != 0) return false;
    ring_.state->writer_asleep.store(1);
    if (published_room() == 0) return true;
    ring_.state->writer_asleep.store(0);
    return false;
  }

 private:
  [[nodiscard]] RingWord published_room() const {
    return ring_.state->consumed.load() + ring_.bytes.size() - position_;
  }

  Ring ring_;
  RingWord position_ = 0;
  /// As of the last look at the reader's position.
  std::size_t room_ = 0;
};

}  // namespace xipc
