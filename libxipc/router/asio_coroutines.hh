#pragma once

// Asio 1.81's awaitable.hpp uses std::exchange without including it.
#include <utility>
// A comment keeps the line above in its place.
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <exception>
#include <memory>

#include "libxipc/router/router.hh"

namespace xipc {

/// Answers a call with the result of a coroutine, or with a 102 if that throws. The coroutine
/// starts after the handler has returned, so give it values or a Kept copy, never the handler's
/// views.
template <typename Reply>
void co_reply(boost::asio::io_context& context, Responder<Reply> responder,
              boost::asio::awaitable<Result<Reply>> coroutine) {
  boost::asio::co_spawn(context, std::move(coroutine),
                        [responder = std::move(responder)](const std::exception_ptr& thrown,
                                                           const Result<Reply>& result) mutable {
                          responder.reply(thrown ? Result<Reply>(handler_threw(thrown)) : result);
                        });
}

namespace detail {

/// Erased, because GCC warns of a coroutine frame in a header that holds a local lambda's type.
template <typename Method>
using CoroutineHandler = UniqueFunction<boost::asio::awaitable<Result<typename Method::Reply>>(
    const typename Method::Args&)>;

template <typename Method>
boost::asio::awaitable<Result<typename Method::Reply>> run_coroutine_handler(
    std::shared_ptr<CoroutineHandler<Method>> coroutine, Kept<typename Method::Args> args) {
  co_return co_await (*coroutine)(*args);
}

}  // namespace detail

/// Offers one generated method as `awaitable<Result<Method::Reply>>(const Method::Args&)`. The
/// arguments and the callable stay valid until the coroutine ends.
template <typename Method, typename Coroutine>
Subscription co_serve(Router& router, Coroutine coroutine) {
  return serve<Method>(
      router, [&context = router.context(),
               shared = std::make_shared<detail::CoroutineHandler<Method>>(std::move(coroutine))](
                  const typename Method::Args& args, Responder<typename Method::Reply> responder) {
        co_reply(context, std::move(responder),
                 detail::run_coroutine_handler<Method>(shared, Kept(args)));
      });
}

}  // namespace xipc
