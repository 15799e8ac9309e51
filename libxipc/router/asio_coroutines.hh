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

namespace xipc {

/// What becomes of a coroutine whose call is given up. With `cancel` it gets Asio's terminal
/// cancellation, which ends what it awaits. So it must be safe to stop at any `co_await`.
enum class IfGivenUp : std::uint8_t { finish, cancel };

/// Answers a call with the result of a coroutine, or with a 102 if that throws. The coroutine
/// outlives the handler, so give it values or a Kept copy, never the handler's views.
template <typename Reply>
void co_reply(boost::asio::io_context& context, Responder<Reply> responder,
              boost::asio::awaitable<Result<Reply>> coroutine,
              IfGivenUp if_given_up = IfGivenUp::finish) {
  std::shared_ptr<boost::asio::cancellation_signal> signal;
  if (if_given_up == IfGivenUp::cancel) {
    signal = std::make_shared<boost::asio::cancellation_signal>();
    responder.on_given_up([signal] { signal->emit(boost::asio::cancellation_type::terminal); });
  }
  auto answer = [signal, responder = std::move(responder)](const std::exception_ptr& thrown,
                                                           const Result<Reply>& result) mutable {
    responder.reply(thrown ? Result<Reply>(handler_threw(thrown)) : result);
  };
  const auto slot = signal ? signal->slot() : boost::asio::cancellation_slot();
  boost::asio::co_spawn(context, std::move(coroutine),
                        boost::asio::bind_cancellation_slot(slot, std::move(answer)));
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
