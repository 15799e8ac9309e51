#pragma once

#include <optional>
#include <utility>
#include <variant>

#include "libxipc/base/error.hh"

namespace xipc {

/// A value, or the reason why there is none. Asking for the value of a failure throws Failure.
template <typename T>
class [[nodiscard]] Result {
 public:
  Result() = default;
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  [[nodiscard]] bool ok() const noexcept { return state_.index() == 0; }
  explicit operator bool() const noexcept { return ok(); }

  T& value() & { return checked(*this); }
  const T& value() const& { return checked(*this); }
  T&& value() && { return std::move(checked(*this)); }

  T& operator*() & { return value(); }
  const T& operator*() const& { return value(); }
  T&& operator*() && { return std::move(value()); }
  T* operator->() { return &value(); }
  const T* operator->() const { return &value(); }

  /// Requires a failure.
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  template <typename Self>
  static auto& checked(Self& self) {
    if (!self.ok()) throw Failure(self.error());
    return std::get<0>(self.state_);
  }

  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  // Not `= default`, with which `return {};` would zero the whole of the unused error.
  Result() noexcept : error_(std::nullopt) {}
  Result(Error error) : error_(std::move(error)) {}

  [[nodiscard]] bool ok() const noexcept { return !error_; }
  explicit operator bool() const noexcept { return ok(); }

  void value() const {
    if (error_) throw Failure(*error_);
  }

  /// Requires a failure.
  [[nodiscard]] const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

}  // namespace xipc
