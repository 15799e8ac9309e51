#pragma once

#include <string_view>
#include <utility>

#include "libxipc/base/api.hh"
#include "libxipc/base/subscription.hh"
#include "libxipc/dispatch/responder.hh"

namespace boost::asio {
class io_context;
}  // namespace boost::asio

namespace xipc {

/// Takes one call. The arguments are borrowed until it returns.
using Handler = UniqueFunction<void(const PackedArgs&, RawResponder&&)>;

/// Where methods are offered. Router is one.
class XIPC_API MethodHost {
 public:
  /// Offers `interface/version/name`. `signature`, such as "?a:u32->b:txt", is only shown to people
  /// and tools. Throws SetupError if the name is taken or cannot be put in an XRL.
  virtual Subscription add_method(std::string_view name, std::string_view signature,
                                  Handler handler) = 0;

  /// Where a handler that is a coroutine would run, or null if there is no such place.
  [[nodiscard]] virtual boost::asio::io_context* coroutine_context() const { return nullptr; }

 protected:
  ~MethodHost() = default;
};

/// Offers one generated method: `handler(const Method::Args&, Responder<Method::Reply>)` runs only
/// for calls whose arguments match. Any other gets a 101 that says why.
template <typename Method, typename TypedHandler>
Subscription serve(MethodHost& host, TypedHandler handler) {
  return host.add_method(
      Method::name, Method::signature,
      [handler = std::move(handler)](const PackedArgs& packed, RawResponder&& responder) mutable {
        typename Method::Args args{};
        if (const auto unpacked = unpack(packed, args); !unpacked) [[unlikely]] {
          responder.fail(unpacked.error());
          return;
        }
        handler(std::as_const(args), Responder<typename Method::Reply>(std::move(responder)));
      });
}

/// Offers a method with no stub: `handler(ArgsView, RawResponder)` gets any well-formed arguments.
template <typename DynamicHandler>
Subscription serve(MethodHost& host, std::string_view name, DynamicHandler handler,
                   std::string_view signature = {}) {
  return host.add_method(
      name, signature,
      [handler = std::move(handler)](const PackedArgs& packed, RawResponder&& responder) mutable {
        if (const auto args = ArgsView::check(packed)) {
          handler(*args, std::move(responder));
        } else {
          responder.fail(args.error());
        }
      });
}

}  // namespace xipc
