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
  HandlerCompletion(AsioHandler handler, Name name, boost::asio::io_context& context)
      : pending_(std::make_unique<Pending>(std::move(handler), std::move(name), context)) {}
  HandlerCompletion(HandlerCompletion&&) noexcept = default;
  HandlerCompletion& operator=(HandlerCompletion&&) = delete;

  ~HandlerCompletion() {
    if (!pending_) return;
    const Executor executor = pending_->executor;
    Error aborted{ErrorCode::aborted, "the router was destroyed", std::string(pending_->name)};
    if constexpr (can_post_to_executor) {
      boost::asio::post(executor, delivery(std::move(aborted)));
    } else {
      boost::asio::io_context& context = pending_->context;
      boost::asio::post(context, [executor, deliver = delivery(std::move(aborted))]() mutable {
        boost::asio::dispatch(executor, std::move(deliver));
      });
    }
  }

  void operator()(const Outcome& outcome) {
    Result<Values> result = decode_outcome<Values>(outcome, pending_->name);
    if (pending_->foreign_work) {
      const Executor executor = pending_->executor;
      boost::asio::dispatch(executor, delivery(std::move(result)));
    } else {
      // All that dispatch would do, without its cost through a type-erased executor.
      std::exchange(pending_, nullptr)->invoke(std::move(result));
    }
  }

 private:
  using Executor =
      boost::asio::associated_executor_t<AsioHandler, boost::asio::io_context::executor_type>;

  /// That of an any_completion_handler cannot promise not to run a function at once.
  static constexpr bool can_post_to_executor =
      !boost::asio::execution::is_executor<Executor>::value ||
      boost::asio::can_require<Executor, boost::asio::execution::blocking_t::never_t>::value;

  struct Pending {
    Pending(AsioHandler&& asio_handler, Name&& method, boost::asio::io_context& own_context)
        : context(own_context),
          executor(boost::asio::get_associated_executor(asio_handler, context.get_executor())),
          handler(std::move(asio_handler)),
          name(std::move(method)) {
      using Own = boost::asio::io_context::executor_type;
      if constexpr (std::is_same_v<Executor, Own> ||
                    std::is_same_v<Executor, boost::asio::any_io_executor>) {
        if (executor == Executor(context.get_executor())) return;
      }
      foreign_work.emplace(executor);
    }

    void invoke(Result<Values>&& result) {
      boost::asio::get_associated_cancellation_slot(handler).clear();
      std::move(handler)(std::move(result));
    }

    boost::asio::io_context& context;
    Executor executor;
    /// Not needed on the router's own executor, which the router keeps running.
    std::optional<boost::asio::executor_work_guard<Executor>> foreign_work;
    AsioHandler handler;
    Name name;
  };

  auto delivery(Result<Values> result) {
    const auto allocator = boost::asio::get_associated_allocator(pending_->handler);
    return boost::asio::bind_allocator(
        allocator, [pending = std::move(pending_), result = std::move(result)]() mutable {
          pending->invoke(std::move(result));
        });
  }

  std::unique_ptr<Pending> pending_;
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
    auto operation = std::make_shared<Operation>(HandlerCompletion<Values, Name, AsioHandler>(
        std::move(handler), std::move(name), launcher->loop().context()));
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
struct TokenSupport {
  template <typename Name, typename Start>
  static auto initiate(std::shared_ptr<Launcher> launcher, Name name, Start start, Token&& token,
                       const CallOptions& options) {
    return boost::asio::async_initiate<Token, void(Result<Values>)>(
        detail::Initiation<Values, Name, Start>{std::move(launcher), std::move(name),
                                                std::move(start), options},
        token);
  }
};

}  // namespace xipc
