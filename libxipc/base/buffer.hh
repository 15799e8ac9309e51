#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

#include "libxipc/base/bytes.hh"

namespace xipc {

/// A contiguous queue of bytes. It holds no memory until it is used, and never zeroes any.
class Buffer {
 public:
  [[nodiscard]] bool empty() const { return front_ == back_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(back_ - front_); }
  [[nodiscard]] std::size_t capacity() const {
    return static_cast<std::size_t>(end_ - storage_.get());
  }
  [[nodiscard]] Bytes bytes() const { return {front_, back_}; }

  /// At least `least` bytes of room after the last byte. commit() makes them part of the queue.
  std::span<std::uint8_t> prepare(std::size_t least) {
    if (static_cast<std::size_t>(end_ - back_) < least) [[unlikely]] {
      make_room(least);
    }
    return {back_, end_};
  }
  void commit(std::size_t count) { back_ += count; }

  /// Appends `count` bytes for the caller to fill in.
  std::uint8_t* extend(std::size_t count) {
    std::uint8_t* const start = prepare(count).data();
    commit(count);
    return start;
  }
  void append(Bytes bytes) { store_bytes(extend(bytes.size()), bytes); }

  void consume(std::size_t count) {
    front_ += count;
    if (empty()) clear();
  }
  void clear() { front_ = back_ = storage_.get(); }

  /// Gives the memory back if nothing is queued.
  void trim() {
    if (empty()) *this = {};
  }

 private:
  struct Free {
    void operator()(std::uint8_t* storage) const { std::free(storage); }
  };

  void make_room(std::size_t least);

  /// From realloc(), which grows a large block by moving its pages, and so never holds two copies.
  std::unique_ptr<std::uint8_t, Free> storage_;
  std::uint8_t* front_ = nullptr;
  std::uint8_t* back_ = nullptr;
  std::uint8_t* end_ = nullptr;
};

}  // namespace xipc
