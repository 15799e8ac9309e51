#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/operations/tokens.hh"
#include "libxipc/router/options.hh"

namespace xipc {

class Destination;
class Router;
struct Route;

/// Makes calls to one target, named by class or by instance. Generated clients derive from it.
///
/// Every call takes a callback or, with <libxipc/asio.hh>, any completion token, and completes with
/// a Result. It completes exactly once, and never inside the call that started it. Calls to one
/// name arrive in the order made. A client is cheap to copy, and its calls go on if it is
/// destroyed.
///
/// Use it on the router's thread. Only calls with a completion token may start on another.
class XIPC_API Client {
 public:
  Client(Router& router, std::string_view target);

  [[nodiscard]] const std::string& target_name() const;

  /// The family that carries the calls, such as "unix". Empty while there is no connection.
  [[nodiscard]] std::string family() const;

  /// False while many calls to the target are unanswered. It is for pacing a bulk of calls: one
  /// that is made all the same goes through, up to a far higher limit.
  [[nodiscard]] bool has_room() const;

  /// Completes with a Result<void> when has_room() is true.
  template <typename Token>
  auto wait_for_room(Token&& token, const CallOptions& options = {}) {
    return start_wait(launcher(), "wait_for_room", RoomWait{destination_},
                      std::forward<Token>(token), options);
  }

  /// Calls `interface/version/name` with no stub. Completes with a Result<Args>, or for a plain
  /// callback that takes one, a Result<ArgsView>.
  template <typename Token>
  auto call(std::string_view method, const ArgsView& args, Token&& token,
            const CallOptions& options = {}) {
    if constexpr (PlainCallback<Token, ArgsView, Args>) {
      using Values = std::conditional_t<PlainCallback<Token, ArgsView>, ArgsView, Args>;
      start_call(
          method, ArgsWriter::of(args),
          [callback = std::forward<Token>(token), name = std::string(method)](
              const Outcome& outcome) mutable { callback(decode_outcome<Values>(outcome, name)); },
          options);
    } else {
      return TokenSupport<Args, Token>::initiate(launcher(), std::string(method),
                                                 Call(destination_, method, ArgsWriter::of(args)),
                                                 std::forward<Token>(token), options);
    }
  }

 protected:
  /// For generated code. `index` is the method's place in its interface.
  template <typename Method, typename Token>
  auto invoke(std::size_t index, const typename Method::Args& args, Token&& token,
              const CallOptions& options) {
    if constexpr (PlainCallback<Token, typename Method::ReplyView, typename Method::Reply>) {
      start_call(index, Method::name, pack(args),
                 typed_completion<Method>(std::forward<Token>(token)), options);
    } else {
      // A token may start its operation later, so the arguments are copied now.
      return TokenSupport<typename Method::Reply, Token>::initiate(
          launcher(), StaticName{&Method::name}, Call(destination_, Method::name, pack(args)),
          std::forward<Token>(token), options);
    }
  }

 private:
  friend class Router;

  // What a completion token keeps until it starts its operation.

  /// A call with a copy of its arguments. It is one pointer, since Asio moves it several times.
  class Call {
   public:
    Call(const std::shared_ptr<Destination>& destination, std::string_view method,
         const ArgsWriter& args);
    Call(const Call& other);
    Call(Call&& other) noexcept = default;
    Call& operator=(Call other) noexcept {
      contents_.swap(other.contents_);
      return *this;
    }

    void operator()(const OperationPtr& operation) const;
    void operator()(Completion&& done, const CallOptions& options) const;

   private:
    struct Contents;
    struct Delete {
      void operator()(Contents* contents) const;
    };

    std::unique_ptr<Contents, Delete> contents_;
  };

  /// The name of a generated method, which need not be copied.
  struct StaticName {
    operator std::string_view() const { return *name; }

    const std::string_view* name;
  };

  struct RoomWait {
    void operator()(const OperationPtr& operation) const;

    std::shared_ptr<Destination> destination;
  };

  explicit Client(std::shared_ptr<Destination> destination);

  [[nodiscard]] const std::shared_ptr<Launcher>& launcher() const;
  void start_call(std::size_t index, std::string_view method, const ArgsWriter& args,
                  Completion&& done, const CallOptions& options);
  void start_call(std::string_view method, const ArgsWriter& args, Completion&& done,
                  const CallOptions& options);
  void start_call_slowly(std::size_t index, std::string_view method, const ArgsWriter& args,
                         Completion&& done, const CallOptions& options);

  std::shared_ptr<Destination> destination_;
  /// By method index, so that a call looks nothing up.
  std::vector<std::shared_ptr<Route>> routes_;
};

}  // namespace xipc
