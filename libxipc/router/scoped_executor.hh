#pragma once

#include <boost/asio/query.hpp>
#include <boost/asio/require.hpp>
#include <type_traits>
#include <utility>

#include "libxipc/router/coroutine_scope.hh"

namespace xipc::detail {

/// Runs functions on another executor while a scope is open, and then drops them. Asio destroys a
/// coroutine whose resumption is dropped, so one that runs here cannot outlive what it works on.
template <typename Inner>
class ScopedExecutor {
 public:
  ScopedExecutor(Inner inner, ScopePtr scope)
      : inner_(std::move(inner)), scope_(std::move(scope)) {}

  template <typename Property>
    requires boost::asio::can_query_v<const Inner&, Property>
  [[nodiscard]] decltype(auto) query(const Property& property) const noexcept {
    return boost::asio::query(inner_, property);
  }

  template <typename Property>
    requires boost::asio::can_require_v<const Inner&, Property>
  [[nodiscard]] auto require(const Property& property) const {
    auto changed = boost::asio::require(inner_, property);
    return ScopedExecutor<decltype(changed)>(std::move(changed), scope_);
  }

  template <typename Function>
  void execute(Function function) const {
    inner_.execute([scope = scope_, function = std::move(function)]() mutable {
      if (scope->is_open()) function();
    });
  }

  friend bool operator==(const ScopedExecutor&, const ScopedExecutor&) noexcept = default;

 private:
  Inner inner_;
  ScopePtr scope_;
};

}  // namespace xipc::detail
