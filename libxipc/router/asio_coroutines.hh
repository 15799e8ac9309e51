#pragma once

// Asio 1.81's awaitable.hpp uses std::exchange without including it.
#include <utility>
// A comment keeps the line above in its place.
#include <boost/asio/awaitable.hpp>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <exception>
#include <memory>

#include "libxipc/router/coroutine_method.hh"
#include "libxipc/router/router.hh"
#include "libxipc/router/scoped_executor.hh"
#include "libxipc/router/target_methods.hh"

namespace xipc {
namespace detail {

using SignalPtr = std::shared_ptr<boost::asio::cancellation_signal>;

inline auto canceller(SignalPtr signal) {
  return [signal = std::move(signal)] { signal->emit(boost::asio::cancellation_type::terminal); };
}

/// The completion of a coroutine that answers a call. `signal` is the one that cancels it.
template <typename Reply>
auto answering(Responder<Reply> responder, const SignalPtr& signal, IfGivenUp if_given_up) {
  if (if_given_up == IfGivenUp::cancel) responder.on_given_up(canceller(signal));
  return [signal, responder = std::move(responder)](const std::exception_ptr& thrown,
                                                    const Result<Reply>& result) mutable {
    responder.reply(thrown ? Result<Reply>(handler_threw(thrown)) : result);
  };
}

/// With bind_cancellation_slot(), co_spawn() would send a cancellation through the coroutine's
/// executor, which a closed scope has stopped.
template <typename Done>
struct DirectlyCancelled : Done {
  using cancellation_slot_type = boost::asio::cancellation_slot;
  [[nodiscard]] cancellation_slot_type get_cancellation_slot() const noexcept { return slot; }

  cancellation_slot_type slot;
};

template <typename T>
  requires true
struct Coroutines<T> {
  using Awaitable = boost::asio::awaitable<T>;
  using Promise = typename std::coroutine_traits<Awaitable>::promise_type;

  /// `done` is as for co_spawn(). It is dropped unrun if the scope closes first.
  template <typename Done>
  static void spawn(const ScopePtr& scope, Awaitable coroutine, Done done,
                    const SignalPtr& signal = std::make_shared<SignalPtr::element_type>()) {
    auto finish = [signal, done = std::move(done),
                   tie = scope->on_close(canceller(signal))](auto&&... outcome) mutable {
      tie.cancel();
      done(std::forward<decltype(outcome)>(outcome)...);
    };
    boost::asio::co_spawn(ScopedExecutor(scope->context().get_executor(), scope),
                          std::move(coroutine),
                          DirectlyCancelled<decltype(finish)>{std::move(finish), signal->slot()});
  }

  template <typename Reply>
  static void answer(Awaitable coroutine, CoroutineCall&& call) {
    const auto signal = std::make_shared<SignalPtr::element_type>();
    auto reply = answering(Responder<Reply>(std::move(call.responder)), signal, call.if_given_up);
    spawn(
        call.scope, std::move(coroutine),
        [arguments = std::move(call.arguments), reply = std::move(reply)](
            const std::exception_ptr& thrown, const T& result) mutable { reply(thrown, result); },
        signal);
  }
};

}  // namespace detail

/// Answers a call with the result of a coroutine, or with a 102 if that throws. It is for one that
/// owns all that it uses. For one that uses the call's arguments, override the Target's `co_`
/// method, or use co_serve().
template <typename Reply>
void co_reply(boost::asio::io_context& context, Responder<Reply> responder,
              boost::asio::awaitable<Result<Reply>> coroutine,
              IfGivenUp if_given_up = IfGivenUp::finish) {
  const auto signal = std::make_shared<boost::asio::cancellation_signal>();
  boost::asio::co_spawn(
      context, std::move(coroutine),
      boost::asio::bind_cancellation_slot(
          signal->slot(), detail::answering(std::move(responder), signal, if_given_up)));
}

/// Offers one generated method as `awaitable<Result<Method::Reply>>(const Method::Args&)`. The
/// arguments and the callable stay valid until the coroutine ends.
template <typename Method, typename Coroutine>
Subscription co_serve(Router& router, Coroutine coroutine,
                      IfGivenUp if_given_up = IfGivenUp::finish) {
  using Served = detail::CoroutineMethod<Method>;
  if (if_given_up == IfGivenUp::finish) {
    return router.add_method(Method::name, Method::signature,
                             Served(router.context(), std::move(coroutine)));
  }
  return serve<Method>(
      router, [&context = router.context(),
               shared = std::make_shared<typename Served::Coroutine>(std::move(coroutine))](
                  const typename Method::Args& args, Responder<typename Method::Reply> responder) {
        co_reply(context, std::move(responder), Served::run_alone(shared, Kept(args)),
                 IfGivenUp::cancel);
      });
}

}  // namespace xipc
