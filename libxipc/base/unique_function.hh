#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace xipc {

template <typename Signature>
class UniqueFunction;

/// A move-only std::function that holds up to 48 bytes without allocating. It stands in for
/// C++23's std::move_only_function.
template <typename R, typename... Params>
class UniqueFunction<R(Params...)> {
 public:
  static constexpr std::size_t inline_size = 48;

  UniqueFunction() noexcept : storage_{} {}

  template <typename F>
    requires(!std::is_same_v<std::decay_t<F>, UniqueFunction> &&
             std::is_invocable_r_v<R, std::decay_t<F>&, Params...>)
  UniqueFunction(F&& function)
      : UniqueFunction(std::in_place_type<std::decay_t<F>>, std::forward<F>(function)) {}

  template <typename F, typename... Arguments>
  explicit UniqueFunction(std::in_place_type_t<F> /*type*/, Arguments&&... arguments) : storage_{} {
    if constexpr (sizeof(F) <= inline_size && alignof(F) <= alignof(void*) &&
                  std::is_nothrow_move_constructible_v<F>) {
      emplace<F>(std::forward<Arguments>(arguments)...);
    } else {
      auto call_boxed = [boxed = std::make_unique<F>(std::forward<Arguments>(arguments)...)](
                            Params... params) -> R {
        return (*boxed)(std::forward<Params>(params)...);
      };
      emplace<decltype(call_boxed)>(std::move(call_boxed));
    }
  }

  UniqueFunction(UniqueFunction&& other) noexcept { take(other); }
  UniqueFunction& operator=(UniqueFunction&& other) noexcept {
    if (this != &other) {
      destroy();
      take(other);
    }
    return *this;
  }
  UniqueFunction(const UniqueFunction&) = delete;
  UniqueFunction& operator=(const UniqueFunction&) = delete;
  ~UniqueFunction() { destroy(); }

  explicit operator bool() const noexcept { return invoke_ != nullptr; }
  R operator()(Params... params) { return invoke_(&storage_, std::forward<Params>(params)...); }

 private:
  template <typename Stored, typename... Arguments>
  void emplace(Arguments&&... arguments) {
    ::new (static_cast<void*>(&storage_)) Stored(std::forward<Arguments>(arguments)...);
    invoke_ = [](void* stored, Params&&... params) -> R {
      return (*std::launder(static_cast<Stored*>(stored)))(std::forward<Params>(params)...);
    };
    if constexpr (!std::is_trivially_copyable_v<Stored>) {
      relocate_ = [](void* from, void* to) noexcept {
        auto* stored = std::launder(static_cast<Stored*>(from));
        if (to != nullptr) ::new (to) Stored(std::move(*stored));
        std::destroy_at(stored);
      };
    }
  }

  [[gnu::always_inline]] void take(UniqueFunction& other) noexcept {
    invoke_ = std::exchange(other.invoke_, nullptr);
    relocate_ = std::exchange(other.relocate_, nullptr);
    if (relocate_ != nullptr) {
      relocate_(&other.storage_, &storage_);
    } else {
      copy_storage(other);
    }
  }

  /// A wide load of words that were only just stored stalls, so the compiler must not merge these.
  [[gnu::always_inline]] void copy_storage(const UniqueFunction& other) noexcept {
#pragma GCC unroll 6
    for (std::size_t at = 0; at < inline_size; at += sizeof(void*)) {
      void* word = nullptr;
      std::memcpy(static_cast<void*>(&word), &other.storage_[at], sizeof(word));
      asm("" : "+r"(word));
      std::memcpy(&storage_[at], static_cast<void*>(&word), sizeof(word));
    }
  }

  void destroy() noexcept {
    if (relocate_ != nullptr) relocate_(&storage_, nullptr);
  }

  /// A move fills it, and so need not clear it first.
  alignas(void*) std::array<std::byte, inline_size> storage_;
  R (*invoke_)(void*, Params&&...) = nullptr;
  /// Moves, or with no destination only destroys. Null when copying the bytes will do.
  void (*relocate_)(void* from, void* to) noexcept = nullptr;
};

/// Runs `first` and then `second`. Either may be empty.
template <typename... Arguments>
UniqueFunction<void(Arguments...)> in_turn(UniqueFunction<void(Arguments...)> first,
                                           UniqueFunction<void(Arguments...)> second) {
  if (!first) return second;
  if (!second) return first;
  return [first = std::move(first), second = std::move(second)](Arguments... arguments) mutable {
    first(arguments...);
    second(arguments...);
  };
}

}  // namespace xipc
