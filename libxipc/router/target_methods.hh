#pragma once

// The methods of a generated Target. Each may be overridden as a coroutine, whose arguments must
// then be copied. C++ cannot ask whether a function is overridden, so a method's first call offers
// it a copy, and one that does not take that is never offered another.

#include <coroutine>
#include <cstddef>
#include <memory>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/dispatch/method_host.hh"
#include "libxipc/router/coroutine_scope.hh"

namespace xipc {

/// What becomes of a coroutine whose call is given up. With `cancel` it gets Asio's terminal
/// cancellation, which ends what it awaits. So it must be safe to stop at any `co_await`.
enum class IfGivenUp : std::uint8_t { finish, cancel };

namespace detail {

/// A copy of a call's atoms, and of the struct that views them.
class XIPC_API KeptArguments {
 public:
  KeptArguments(const PackedArgs& checked, std::size_t struct_size);

  template <typename Struct>
  [[gnu::noinline]] const Struct& unpack_as() {
    static_assert(std::is_trivially_destructible_v<Struct>);
    auto* const fields = ::new (static_cast<void*>(storage_.data())) Struct{};
    unpack(atoms_, *fields).value();
    return *fields;
  }

 private:
  std::vector<std::uint8_t> storage_;
  PackedArgs atoms_;
};

struct CoroutineCall {
  ScopePtr scope;
  IfGivenUp if_given_up;
  KeptArguments arguments;
  RawResponder responder;
};

}  // namespace detail

/// What a Target's `co_` method returns. Write its body as that of an
/// `asio::awaitable<Result<Reply>>`, or return one of those.
template <typename Reply>
class [[nodiscard]] CoResult {
 public:
  CoResult() = default;

  template <typename Awaitable>
    requires std::is_same_v<typename Awaitable::value_type, Result<Reply>>
  CoResult(Awaitable coroutine)
      : start_([coroutine = std::move(coroutine)](detail::CoroutineCall&& call) mutable {
          detail::Coroutines<typename Awaitable::value_type>::template answer<Reply>(
              std::move(coroutine), std::move(call));
        }) {}

 private:
  friend class TargetMethods;

  UniqueFunction<void(detail::CoroutineCall&&)> start_;
};

/// For generated code. It keeps the methods on offer, and their coroutines running.
class XIPC_API TargetMethods {
 public:
  TargetMethods(MethodHost& host, IfGivenUp if_given_up);
  TargetMethods(const TargetMethods&) = delete;
  TargetMethods& operator=(const TargetMethods&) = delete;
  ~TargetMethods();

  /// `handler` is as for serve(). It runs if `coroutine(args)` gives an empty CoResult.
  template <typename Method, typename Coroutine, typename TypedHandler>
  void add(Coroutine coroutine, TypedHandler handler) {
    using Arguments = typename Method::Args;
    auto take_call = [this, coroutine, handler, may_be_coroutine = scope_ != nullptr](
                         const PackedArgs& packed, RawResponder&& responder) mutable {
      Arguments args{};
      if (const auto unpacked = unpack(packed, args); !unpacked) [[unlikely]] {
        responder.fail(unpacked.error());
        return;
      }
      if (may_be_coroutine) [[unlikely]] {
        detail::KeptArguments kept(packed.labelled(), sizeof(Arguments));
        if (auto made = coroutine(kept.unpack_as<Arguments>()); made.start_) {
          made.start_({scope_, if_given_up_, std::move(kept), std::move(responder)});
          return;
        }
        may_be_coroutine = false;
      }
      handler(std::as_const(args), Responder<typename Method::Reply>(std::move(responder)));
    };
    methods_.push_back(host_.add_method(Method::name, Method::signature, std::move(take_call)));
  }

 private:
  MethodHost& host_;
  IfGivenUp if_given_up_;
  /// Null if the host runs no coroutines.
  detail::ScopePtr scope_;
  std::vector<Subscription> methods_;
};

}  // namespace xipc

template <typename Reply, typename... Parameters>
struct std::coroutine_traits<xipc::CoResult<Reply>, Parameters...> {
  using promise_type = typename xipc::detail::Coroutines<xipc::Result<Reply>>::Promise;
};
