#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "libxipc/base/api.hh"
#include "libxipc/dispatch/method_host.hh"
#include "libxipc/finder_client/events.hh"
#include "libxipc/router/client.hh"
#include "libxipc/router/options.hh"
#include "libxipc/serving/process_status.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc {

class RouterCore;

/// A process's place in the router: it registers with the finder, serves methods and makes calls.
///
/// It belongs to the one thread that runs its io_context, and keeps that context busy until it is
/// shut down or destroyed. Any callback may destroy it. Plain callbacks that are pending are then
/// dropped, and operations with a completion token end as aborted.
class XIPC_API Router final : public MethodHost {
 public:
  static constexpr Duration default_shutdown_timeout = std::chrono::seconds(5);

  /// Opens the listeners, or throws SetupError. The finder is contacted once the io_context runs,
  /// so methods that are added before then are there when the target first appears.
  Router(boost::asio::io_context& context, std::string_view class_name,
         RouterOptions options = RouterOptions::from_environment());
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;
  ~Router();

  [[nodiscard]] boost::asio::io_context& context() const { return launcher_->loop().context(); }
  [[nodiscard]] const std::string& class_name() const;
  [[nodiscard]] const std::string& instance_name() const;

  // Serving.

  Subscription add_method(std::string_view name, std::string_view signature,
                          Handler handler) override;

  /// Whether callers can find this router. A change is a birth or a death to its watchers.
  void set_enabled(bool enabled);

  /// Inside a handler, who made the call. Otherwise null.
  [[nodiscard]] const Peer* current_peer() const;

  // Calling.

  /// As Client::call(). The XRL may be resolved already. Use it on the router's thread.
  template <typename Token>
  auto call(const Xrl& xrl, Token&& token, const CallOptions& options = {}) {
    return Client(destination(xrl.target, xrl.family))
        .call(xrl.method, xrl.args, std::forward<Token>(token), options);
  }

  /// The calls made that have yet to complete.
  [[nodiscard]] std::size_t pending_calls() const;

  /// The bytes of calls and replies that have yet to be written.
  [[nodiscard]] std::size_t unsent_bytes() const;

  /// Whether any of those are replies to callers.
  [[nodiscard]] bool has_unsent_replies() const;

  // The finder and other targets.

  [[nodiscard]] FinderState finder_state() const;

  /// Why the finder is lost or has refused; while connecting, why the last attempt failed.
  [[nodiscard]] Result<void> finder_problem() const;

  Subscription on_finder_state(UniqueFunction<void(const FinderState&)> callback);

  /// Completes with a Result<void> when the finder knows every method offered so far, or fails
  /// with the reason why it does not.
  template <typename Token>
  auto wait_until_ready(Token&& token, const CallOptions& options = {}) {
    return start_wait(launcher_, "wait_until_ready", Wait{core_.get()}, std::forward<Token>(token),
                      options);
  }

  /// Completes with a Result<void> when the class or the instance is alive, which may be at once.
  /// It outlasts the loss of the finder.
  template <typename Token>
  auto wait_for_target(std::string_view name, Token&& token, const CallOptions& options = {}) {
    return start_wait(launcher_, "wait_for_target", Wait{core_.get(), std::string(name)},
                      std::forward<Token>(token), options);
  }

  /// Reports each birth and death, starting with a birth for each instance that is alive. On
  /// libxipc's finder, the class "*" means all. Throws SetupError if the router does not listen.
  Subscription watch_class(std::string_view name,
                           UniqueFunction<void(const TargetEvent&)> callback);
  Subscription watch_instance(std::string_view name,
                              UniqueFunction<void(const TargetEvent&)> callback);

  // The life of the process, as common/0.1 shows it.

  /// It starts as ready. A process that must be configured first sets not_ready.
  void set_status(ProcessStatus status, std::string reason = {});
  [[nodiscard]] ProcessStatus status() const;

  Subscription on_startup(UniqueFunction<void()> callback);

  /// With no such callback, a request to shut down calls shutdown(). With one, that is its job.
  Subscription on_shutdown(UniqueFunction<void()> callback);

  /// Lets the calls made so far complete, leaves the finder, sends the replies that are owed, and
  /// closes everything. Completes with a Result<void>, which is 211 if something was still pending
  /// after `timeout`. Such calls, and any later ones, end as aborted.
  template <typename Token>
  auto shutdown(Token&& token, Duration timeout = default_shutdown_timeout) {
    return start_wait(launcher_, "shutdown", Wait{core_.get(), timeout}, std::forward<Token>(token),
                      {});
  }

 private:
  friend class Client;
  friend class RemoteMethod;

  /// Starts a wait: for the finder, for the target of that name, or for a shutdown with that limit.
  struct Wait {
    void operator()(const OperationPtr& operation) const;

    /// The launcher starts nothing once the core is closed.
    RouterCore* core;
    std::variant<std::monostate, std::string, Duration> subject{};
  };

  [[nodiscard]] boost::asio::io_context* coroutine_context() const override { return &context(); }
  std::shared_ptr<Destination> destination(std::string_view name, std::string_view family);

  std::shared_ptr<RouterCore> core_;
  std::shared_ptr<Launcher> launcher_;
};

}  // namespace xipc
