#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include "libxipc/base/api.hh"
#include "libxipc/base/unique_function.hh"
#include "libxipc/wire/fields.hh"

namespace xipc {

/// How a call ended, before its values are decoded. It borrows, for the length of the completion.
struct Outcome {
  /// Null on success.
  const Error* error = nullptr;
  PackedArgs values{};
};

/// Runs at most once.
using Completion = UniqueFunction<void(const Outcome&)>;

/// `error`, naming the method that it ended.
XIPC_API Error in_method(Error error, std::string_view method);
XIPC_API Error copy_in_method(const Error& error, std::string_view method);

/// The error for a successful reply whose values are not what the method declares.
XIPC_API Error wrong_reply(const Error& mismatch, std::string_view method);

namespace detail {

template <typename Values>
inline Result<Values> decode_any_outcome(const Outcome& outcome, std::string_view method) {
  if (outcome.error != nullptr) [[unlikely]] {
    return copy_in_method(*outcome.error, method);
  }
  if constexpr (std::is_same_v<Values, Args> || std::is_same_v<Values, ArgsView>) {
    const auto values = ArgsView::check(outcome.values);
    if (!values) return wrong_reply(values.error(), method);
    return Values(*values);
  } else {
    std::conditional_t<std::is_void_v<Values>, NoArgs, Values> values{};
    if (const auto unpacked = unpack(outcome.values, values, UnknownAtoms::ignore); !unpacked)
        [[unlikely]] {
      return wrong_reply(unpacked.error(), method);
    }
    if constexpr (std::is_void_v<Values>) {
      return {};
    } else {
      return values;
    }
  }
}

}  // namespace detail

/// Decodes an outcome into a generated reply struct, Args, ArgsView or void.
template <typename Values>
[[gnu::always_inline]] inline Result<Values> decode_outcome(const Outcome& outcome,
                                                            std::string_view method) {
  if constexpr (std::is_void_v<Values>) {
    if (outcome.error == nullptr && outcome.values.count == 0 && outcome.values.atoms.left() == 0)
      return {};
  }
  return detail::decode_any_outcome<Values>(outcome, method);
}

/// A completion that hands `callback` the reply of `Method`, as views if it takes them.
template <typename Method, typename Callback>
Completion typed_completion(Callback&& callback) {
  using Values =
      std::conditional_t<std::is_invocable_v<Callback&, Result<typename Method::ReplyView>>,
                         typename Method::ReplyView, typename Method::Reply>;
  return [callback = std::forward<Callback>(callback)](const Outcome& outcome) mutable {
    callback(decode_outcome<Values>(outcome, Method::name));
  };
}

}  // namespace xipc
