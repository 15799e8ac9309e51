#pragma once

#include <exception>
#include <memory>
#include <type_traits>

#include "libxipc/router/coroutine_scope.hh"

namespace xipc::detail {

template <typename F>
concept CoroutineCallback = std::is_void_v<typename std::invoke_result_t<F&>::value_type>;

using OnCoroutineEnd = UniqueFunction<void(const std::exception_ptr&)>;

/// Starts a coroutine, once.
using Spawn = UniqueFunction<void(const ScopePtr&, OnCoroutineEnd)>;

template <CoroutineCallback F>
Spawn spawning(F callable) {
  // A lambda's captures must last as long as its coroutine.
  return [kept = std::make_shared<F>(std::move(callable))](const ScopePtr& scope,
                                                           OnCoroutineEnd on_end) {
    Coroutines<typename std::invoke_result_t<F&>::value_type>::spawn(
        scope, (*kept)(),
        [kept, on_end = std::move(on_end)](const std::exception_ptr& thrown) mutable {
          on_end(thrown);
        });
  };
}

}  // namespace xipc::detail
