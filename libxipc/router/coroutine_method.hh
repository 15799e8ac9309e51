#pragma once

// Spawning a coroutine costs several times as much as a call. So a worker that has answered rests
// until the loop next comes round, and a call that arrives meanwhile resumes it. A handler that
// does not suspend thus answers inside its turn, and one worker serves a whole stream of such
// calls.

// Asio 1.81's awaitable.hpp uses std::exchange without including it.
#include <utility>
// A comment keeps the line above in its slot.
#include <boost/asio/awaitable.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/this_coro.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <exception>
#include <memory>
#include <optional>
#include <vector>

#include "libxipc/base/unique_function.hh"
#include "libxipc/dispatch/responder.hh"

namespace xipc::detail {

/// A call with its own copy of the arguments.
class KeptCall {
 public:
  /// Values that go with `labels` are kept bare, which is how they are read fastest.
  void assign(const PackedArgs& received, Bytes labels, RawResponder&& duty) {
    is_bare_ = received.labels != nullptr && received.labels->are(labels);
    const PackedArgs from = is_bare_ ? received : received.labelled();
    // A small call that takes long must not hold the memory of a large one.
    constexpr std::size_t slack = 256;
    if (atoms_.capacity() > slack + (2 * from.atoms.left())) atoms_ = std::vector<std::uint8_t>();
    atoms_.assign(from.atoms.at, from.atoms.end);
    args_ = {from.count, Reader::over(atoms_, from.atoms.max_nesting)};
    responder = std::move(duty);
  }

  /// `Struct` must be the one that has those labels.
  template <typename Struct>
  Result<void> unpack_into(Struct& fields) {
    if (is_bare_) {
      if (Fields<Struct>::read_values(args_.atoms, fields)) return {};
      join(Fields<Struct>::layout.labels);
    }
    return unpack(args_, fields);
  }

  RawResponder responder;
  /// Keeps the program's callable alive, which an idle worker must not do.
  std::shared_ptr<const void> callable;

 private:
  void join(Bytes labels) {
    std::vector<std::uint8_t> whole(labels.size() + atoms_.size());
    whole.resize(join_atoms(labels, args_.atoms, whole.data()) - whole.data());
    atoms_ = std::move(whole);
    args_.atoms = Reader::over(atoms_, args_.atoms.max_nesting);
  }

  PackedArgs args_;
  std::vector<std::uint8_t> atoms_;
  bool is_bare_ = false;
};

/// Holds one idle worker, so that the next call need not start a new coroutine.
class IdleWorkerSlot : public std::enable_shared_from_this<IdleWorkerSlot> {
 public:
  explicit IdleWorkerSlot(boost::asio::io_context& context) : context_(context) {}

  [[nodiscard]] boost::asio::io_context& context() const { return context_; }

  [[nodiscard]] bool is_free() const { return bed_ == nullptr || !bed_->wake; }

  /// Requires is_free(). Ends with the next call in `call`, or with none if it did not come soon.
  /// It is deferred, since an awaitable would cost each call a frame.
  auto wait_for_call(KeptCall& call) {
    return boost::asio::async_initiate<const boost::asio::deferred_t&, void()>(
        Initiation{this, &call}, boost::asio::deferred);
  }

  /// Where the waiting worker wants its next call. Both require that the slot is not free.
  [[nodiscard]] KeptCall& next_call() const { return *bed_->call; }
  void wake() { bed_->wake_sleeper(); }

 private:
  /// The task that ends the wait owns it, so its worker goes if the io_context does.
  struct Bed {
    explicit Bed(std::shared_ptr<IdleWorkerSlot> owner) : slot(std::move(owner)) {
      slot->bed_ = this;
    }
    Bed(const Bed&) = delete;
    Bed& operator=(const Bed&) = delete;
    ~Bed() { slot->bed_ = nullptr; }

    void wake_sleeper() {
      if (auto sleeper = std::move(wake)) sleeper();
    }

    std::shared_ptr<IdleWorkerSlot> slot;
    KeptCall* call = nullptr;
    UniqueFunction<void()> wake;
  };

  struct Initiation {
    void operator()(auto&& wake) const {
      if (slot->bed_ == nullptr) slot->make_bed();
      slot->bed_->call = call;
      slot->bed_->wake = std::forward<decltype(wake)>(wake);
    }

    IdleWorkerSlot* slot;
    KeptCall* call;
  };

  void make_bed() {
    boost::asio::post(context_,
                      [bed = std::make_unique<Bed>(shared_from_this())] { bed->wake_sleeper(); });
  }

  boost::asio::io_context& context_;
  Bed* bed_ = nullptr;
};

/// The Handler of a method that is served by a coroutine.
template <typename Method>
class CoroutineMethod {
 public:
  using Reply = typename Method::Reply;
  /// Erased, because GCC warns of a coroutine frame in a header that holds a local lambda's type.
  using Coroutine =
      UniqueFunction<boost::asio::awaitable<Result<Reply>>(const typename Method::Args&)>;

  CoroutineMethod(boost::asio::io_context& context, Coroutine coroutine)
      : coroutine_(std::make_shared<Coroutine>(std::move(coroutine))),
        slot_(std::make_shared<IdleWorkerSlot>(context)) {}

  void operator()(const PackedArgs& args, RawResponder&& responder) const {
    if (slot_->is_free()) [[unlikely]] {
      KeptCall call;
      keep(args, std::move(responder), call);
      boost::asio::co_spawn(slot_->context(), work(*coroutine_, slot_, std::move(call)),
                            boost::asio::detached);
    } else {
      keep(args, std::move(responder), slot_->next_call());
      slot_->wake();
    }
  }

  /// For a call that can be cancelled, and so cannot share a worker.
  static boost::asio::awaitable<Result<Reply>> run_alone(std::shared_ptr<Coroutine> coroutine,
                                                         Kept<typename Method::Args> args) {
    co_return co_await (*coroutine)(*args);
  }

 private:
  void keep(const PackedArgs& args, RawResponder&& responder, KeptCall& call) const {
    call.assign(args, Fields<typename Method::Args>::layout.labels, std::move(responder));
    call.callable = coroutine_;
  }

  static boost::asio::awaitable<void> work(Coroutine& coroutine,
                                           std::shared_ptr<IdleWorkerSlot> slot, KeptCall call) {
    const auto home = slot->context().get_executor();
    while (call.responder) {
      Responder<Reply> responder(std::move(call.responder));
      typename Method::Args args{};
      if (const auto unpacked = call.unpack_into(args); !unpacked) [[unlikely]] {
        responder.fail(unpacked.error());
      } else {
        std::optional<Result<Reply>> result;
        try {
          result.emplace(co_await coroutine(args));
        } catch (...) {
          result.emplace(handler_threw(std::current_exception()));
        }
        // What a handler has set must not reach the next.
        co_await boost::asio::this_coro::throw_if_cancelled(true);
        co_await boost::asio::this_coro::reset_cancellation_state();
        // The handler may have ended on another executor's thread.
        if (!home.running_in_this_thread()) [[unlikely]] {
          co_await boost::asio::post(home, boost::asio::use_awaitable);
        }
        responder.reply(*result);
      }
      call.callable.reset();
      if (slot->is_free()) co_await slot->wait_for_call(call);
    }
  }

  std::shared_ptr<Coroutine> coroutine_;
  std::shared_ptr<IdleWorkerSlot> slot_;
};

}  // namespace xipc::detail
