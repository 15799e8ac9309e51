#pragma once

// Tells a plain callback from an Asio completion token, without including more of Asio than that
// takes. asio_tokens.hh has the rest.

#include <boost/asio/associator.hpp>
#include <type_traits>

#include "libxipc/operations/launcher.hh"

namespace xipc {
namespace detail {

/// Stands for any of Asio's associators, to find out whether a type forwards them.
template <typename Handler, typename Candidate>
struct AnyAssociator {
  using type = Candidate;
  static type get(const auto&...) noexcept;
};

/// Whether Asio's `associated_` templates are specialised for it. asio_tokens.hh can tell.
template <typename F>
inline constexpr bool has_specialised_associations = false;

template <typename F>
concept HasAssociations =
    requires { typename F::executor_type; } || requires { typename F::cancellation_slot_type; } ||
    requires { typename F::allocator_type; } ||
    requires { typename boost::asio::associator<AnyAssociator, F, int>::type; } ||
    has_specialised_associations<F>;

}  // namespace detail

/// A bare callable, which runs on the router's thread and may take views. Anything else is an Asio
/// completion token.
template <typename F, typename... Values>
concept PlainCallback =
    !detail::HasAssociations<std::decay_t<F>> && (requires(std::decay_t<F>& callback) {
      { callback(std::declval<Result<Values>>()) } -> std::same_as<void>;
    } || ...);

/// A function with one signature, which cannot be given the result.
template <typename F, typename Values>
concept MisfitCallback =
    (std::is_pointer_v<std::decay_t<F>> || requires { &std::decay_t<F>::operator(); }) &&
    !std::is_invocable_v<std::decay_t<F>, Result<Values>>;

/// asio_tokens.hh has the real one. This is left only to say what is wrong.
template <typename Values, typename Token>
struct TokenSupport {
  static_assert(!MisfitCallback<Token, Values>,
                "the callback must take a const xipc::Result<Reply>& of this method's Reply, or "
                "a const xipc::Result<void>& if it returns nothing");
  static_assert(MisfitCallback<Token, Values>,
                "a completion token needs #include <libxipc/asio.hh>; a plain callback must take "
                "an xipc::Result and return void");

  static void initiate(auto&&...) {}
};

/// Starts a wait, which completes with a Result<void>. `name` must be a literal. `start` is as
/// for a Launcher, and can be copied, since Asio's `deferred` may copy an operation.
template <typename Start, typename Token>
auto start_wait(const std::shared_ptr<Launcher>& launcher, std::string_view name, Start start,
                Token&& token, const CallOptions& options) {
  if constexpr (PlainCallback<Token, void>) {
    auto done = [callback = std::forward<Token>(token), name](const Outcome& outcome) mutable {
      callback(decode_outcome<void>(outcome, name));
    };
    launcher->launch_here(std::make_shared<Operation>(std::move(done)), start, options);
  } else {
    return TokenSupport<void, Token>::initiate(launcher, name, std::move(start),
                                               std::forward<Token>(token), options);
  }
}

}  // namespace xipc
