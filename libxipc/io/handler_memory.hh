#pragma once

#include <array>
#include <cstddef>
#include <new>
#include <utility>

namespace xipc {

/// Room for the one Asio operation that an object has outstanding, so that waiting allocates
/// nothing. The handler must keep the owner of this memory alive.
class HandlerMemory {
 public:
  template <typename T>
  struct Allocator {
    using value_type = T;

    explicit Allocator(HandlerMemory& source) noexcept : memory(&source) {}
    template <typename U>
    Allocator(const Allocator<U>& other) noexcept : memory(other.memory) {}

    T* allocate(std::size_t count) { return static_cast<T*>(memory->take(count * sizeof(T))); }
    void deallocate(T* block, std::size_t /*count*/) noexcept { memory->give_back(block); }
    friend bool operator==(const Allocator&, const Allocator&) = default;

    HandlerMemory* memory;
  };

  Allocator<void> allocator() { return Allocator<void>(*this); }

 private:
  void* take(std::size_t size) {
    if (size > block_.size() || std::exchange(in_use_, true)) return ::operator new(size);
    return block_.data();
  }

  void give_back(void* block) noexcept {
    if (block == block_.data()) {
      in_use_ = false;
    } else {
      ::operator delete(block);
    }
  }

  alignas(std::max_align_t) std::array<std::byte, 224> block_{};
  bool in_use_ = false;
};

}  // namespace xipc
