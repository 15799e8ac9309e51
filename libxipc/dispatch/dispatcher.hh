#pragma once

// The methods of one target, and the keys that unlock them.
//
// A method's record outlives its handler, since calls may still wait for their answers, and since a
// method that comes back keeps its totals. A handler may withdraw itself, so one that is removed is
// destroyed only when no handler runs.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "libxipc/dispatch/dispatch_context.hh"
#include "libxipc/dispatch/method_keys.hh"

namespace xipc {

class Dispatcher final : public MethodHost, public std::enable_shared_from_this<Dispatcher> {
 public:
  /// Marks a handler as running. Handlers removed meanwhile are destroyed only when it has ended.
  class Running {
   public:
    Running(Dispatcher& dispatcher, const ReplyPort& port)
        : dispatcher_(dispatcher), outer_(std::exchange(dispatcher.running_, &port)) {}
    Running(const Running&) = delete;
    Running& operator=(const Running&) = delete;
    ~Running() {
      dispatcher_.running_ = outer_;
      if (!dispatcher_.retired_.empty()) [[unlikely]] {
        dispatcher_.destroy_retired();
      }
    }

   private:
    Dispatcher& dispatcher_;
    const ReplyPort* outer_;
  };

  explicit Dispatcher(std::shared_ptr<DispatchContext> context)
      : context_(std::move(context)), keys_(*context_) {}

  Subscription add_method(std::string_view name, std::string_view signature,
                          Handler handler) override;

  /// Methods added here are offered only while add_method() has not been given the same name.
  MethodHost& defaults() { return defaults_; }

  /// `changed` gets the name of each method that comes or goes.
  void on_change(std::function<void(const std::string&)> changed) { changed_ = std::move(changed); }

  /// Removes every handler.
  void close();

  /// Null unless the method is offered.
  MethodPtr find(std::string_view name);

  /// Null unless the key is valid and the method is offered.
  MethodPtr find_keyed(std::string_view keyed_name);
  void add_key(std::string_view name, std::string keyed_name);
  MethodKeys& keys() { return keys_; }

  /// By name: every method that is offered, and some that were.
  [[nodiscard]] const SortedStringMap<MethodPtr>& methods() const { return methods_; }

  /// Who made the call whose handler is running, or null.
  [[nodiscard]] const Peer* current_peer() const {
    return running_ == nullptr ? nullptr : &running_->peer();
  }
  [[nodiscard]] bool is_running(const ReplyPort& port) const { return running_ == &port; }
  [[nodiscard]] DispatchContext& context() const { return *context_; }

 private:
  using HandlerSlot = std::unique_ptr<Handler> MethodRecord::*;

  class Defaults final : public MethodHost {
   public:
    explicit Defaults(Dispatcher& owner) : owner_(owner) {}
    Subscription add_method(std::string_view name, std::string_view signature,
                            Handler handler) override {
      return owner_.install(&MethodRecord::default_handler, name, signature, std::move(handler));
    }

   private:
    Dispatcher& owner_;
  };

  Subscription install(HandlerSlot slot, std::string_view name, std::string_view signature,
                       Handler handler);
  void replace(MethodRecord& method, HandlerSlot slot, std::unique_ptr<Handler> handler);
  void destroy_retired();
  void forget_withdrawn();

  const ReplyPort* running_ = nullptr;
  std::vector<std::unique_ptr<Handler>> retired_;
  std::shared_ptr<DispatchContext> context_;
  SortedStringMap<MethodPtr> methods_;
  std::size_t size_after_pruning_ = 0;
  MethodKeys keys_;
  std::function<void(const std::string&)> changed_;
  Defaults defaults_{*this};
};

}  // namespace xipc
