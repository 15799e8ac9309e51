#pragma once

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/associated_allocator.hpp>
#include <boost/asio/associated_cancellation_slot.hpp>
#include <boost/asio/async_result.hpp>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <memory>
#include <optional>
#include <utility>

#include "libxipc/operations/tokens.hh"

namespace xipc {
namespace detail {

struct NoAssociation {};

template <typename F>
  requires(!std::is_same_v<boost::asio::associated_executor_t<F, NoAssociation>, NoAssociation> ||
           !std::is_same_v<boost::asio::associated_allocator_t<F>, std::allocator<void>> ||
           !std::is_same_v<boost::asio::associated_cancellation_slot_t<F, NoAssociation>,
                           NoAssociation>)
inline constexpr bool has_specialised_associations<F> = true;

/// Adapts an Asio handler to a Completion. The handler runs on its own executor with owned values.
/// If the router drops the completion, the handler still runs, as aborted.
template <typename Values, typename Name, typename AsioHandler>
class HandlerCompletion {
 public:
  HandlerCompletion(AsioHandler&& handler, Name&& name, boost::asio::io_context& context)
      : context_(&context), handler_(std::move(handler)), name_(std::move(name)) {
    if (const Executor home = executor(); !is_routers_own(home)) {
      foreign_work_ = std::make_unique<Work>(home);
    }
  }
  HandlerCompletion(HandlerCompletion&& other) noexcept(
      std::is_nothrow_move_constructible_v<AsioHandler>)
      : context_(std::exchange(other.context_, nullptr)),
        foreign_work_(std::move(other.foreign_work_)),
        handler_(std::move(other.handler_)),
        name_(std::move(other.name_)) {}
  HandlerCompletion& operator=(HandlerCompletion&&) = delete;

  ~HandlerCompletion() {
    if (context_ != nullptr) [[unlikely]] {
      abort();
    }
  }

  void operator()(const Outcome& outcome) {
    Result<Values> result = decode_outcome<Values>(outcome, name_);
    if (foreign_work_) {
      const Executor home = executor();
      boost::asio::dispatch(home, delivery(std::move(result)));
    } else {
      // All that dispatch would do, without its cost through a type-erased executor.
      context_ = nullptr;
      invoke(handler_, std::move(result));
    }
  }

 private:
  using Own = boost::asio::io_context::executor_type;
  using Executor = boost::asio::associated_executor_t<AsioHandler, Own>;
  using Work = boost::asio::executor_work_guard<Executor>;

  /// That of an any_completion_handler cannot promise not to run a function at once.
  static constexpr bool can_post_to_executor =
      !boost::asio::execution::is_executor<Executor>::value ||
      boost::asio::can_require<Executor, boost::asio::execution::blocking_t::never_t>::value;

  [[nodiscard]] Executor executor() const {
    return boost::asio::get_associated_executor(handler_, context_->get_executor());
  }

  [[nodiscard]] bool is_routers_own([[maybe_unused]] const Executor& home) const {
    if constexpr (std::is_same_v<Executor, Own>) {
      return home == context_->get_executor();
    } else if constexpr (std::is_same_v<Executor, boost::asio::any_io_executor>) {
      const Own* const own = home.template target<Own>();
      return own != nullptr && *own == context_->get_executor();
    } else {
      return false;
    }
  }

  static void invoke(AsioHandler& handler, Result<Values>&& result) {
    boost::asio::get_associated_cancellation_slot(handler).clear();
    std::move(handler)(std::move(result));
  }

  auto delivery(Result<Values> result) {
    context_ = nullptr;
    const auto allocator = boost::asio::get_associated_allocator(handler_);
    return boost::asio::bind_allocator(
        allocator, [work = std::move(foreign_work_), handler = std::move(handler_),
                    result = std::move(result)]() mutable { invoke(handler, std::move(result)); });
  }

  void abort() {
    const Executor home = executor();
    Error aborted{ErrorCode::aborted, "the router was destroyed",
                  std::string(std::string_view(name_))};
    if constexpr (can_post_to_executor) {
      boost::asio::post(home, delivery(std::move(aborted)));
    } else {
      boost::asio::io_context& context = *context_;
      boost::asio::post(context, [home, deliver = delivery(std::move(aborted))]() mutable {
        boost::asio::dispatch(home, std::move(deliver));
      });
    }
  }

  /// Null once the handler has left.
  boost::asio::io_context* context_;
  /// Not needed on the router's own executor, which the router keeps running.
  std::unique_ptr<Work> foreign_work_;
  AsioHandler handler_;
  Name name_;
};

template <typename Values, typename Name, typename Start>
struct Initiation {
  using executor_type = boost::asio::io_context::executor_type;
  [[nodiscard]] executor_type get_executor() const noexcept {
    return launcher->loop().context().get_executor();
  }

  template <typename AsioHandler>
  void operator()(AsioHandler handler) {
    auto slot = boost::asio::get_associated_cancellation_slot(handler);
    boost::asio::io_context& context = launcher->loop().context();
    Completion done(std::in_place_type<HandlerCompletion<Values, Name, AsioHandler>>,
                    std::move(handler), std::move(name), context);
    // A call that cannot be cancelled needs no Operation.
    if constexpr (requires { start(std::move(done), options); }) {
      if (!slot.is_connected()) {
        if (context.get_executor().running_in_this_thread()) [[likely]] {
          start(std::move(done), options);
        } else {
          launcher->hand_over([start = std::move(start), done = std::move(done),
                               options = options]() mutable { start(std::move(done), options); });
        }
        return;
      }
    }
    auto operation = std::make_shared<Operation>(std::move(done));
    if (slot.is_connected()) {
      slot.assign([launcher = launcher,
                   weak = std::weak_ptr(operation)](boost::asio::cancellation_type type) {
        // The target may run the call all the same, so "total" cannot be promised.
        using Type = boost::asio::cancellation_type;
        if ((type & (Type::terminal | Type::partial)) != Type::none) launcher->cancel(weak);
      });
    }
    launcher->launch(std::move(operation), std::move(start), options);
  }

  std::shared_ptr<Launcher> launcher;
  Name name;
  Start start;
  CallOptions options;
};

}  // namespace detail

template <typename Values, typename Token>
  requires(!MisfitCallback<Token, Values>)
struct TokenSupport<Values, Token> {
  template <typename Name, typename Start>
  static auto initiate(const std::shared_ptr<Launcher>& launcher, Name name, Start start,
                       Token&& token, const CallOptions& options) {
    return boost::asio::async_initiate<Token, void(Result<Values>)>(
        detail::Initiation<Values, Name, Start>{launcher, std::move(name), std::move(start),
                                                options},
        token);
  }
};

}  // namespace xipc
