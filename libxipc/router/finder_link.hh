#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>

#include "libxipc/engine/finder_session.hh"
#include "libxipc/io/session_group.hh"
#include "libxipc/router/operation.hh"

namespace xipc {

/// A router's connection to its finder, made again whenever it breaks.
class FinderLink {
 public:
  struct Events {
    /// The session stays valid until `down`.
    UniqueFunction<void(FinderSession&)> up;
    /// The link broke, or none was made in time.
    UniqueFunction<void(const Error&)> down;
  };

  /// `options.finder` must not hold a host name. `handlers` take the finder's own calls.
  FinderLink(SessionGroup& group, Launcher& launcher, const RouterOptions& options,
             std::shared_ptr<Dispatcher> handlers);

  void start(Events events);

  /// Says that the finder has answered, so that if the link breaks it is retried promptly.
  void confirm();

  /// Calls the finder. Until the first contact the call waits; with no link it fails with 200.
  /// `done` never runs inside this call.
  void call(std::string_view method, Args args, Completion done);

  /// A failure while there is no link and an attempt to make one has failed.
  [[nodiscard]] Result<void> last_attempt() const;

  /// Stops reconnecting, and fails the calls that wait.
  void stop();

 private:
  struct WaitingCall {
    std::string method;
    Args args;
    Completion done;
  };

  void connect();
  void handle_established();
  void handle_closed(const Error& reason);
  void give_up_waiting();
  void fail_waiting_calls();
  [[nodiscard]] Error no_finder() const;

  SessionGroup& group_;
  Launcher& launcher_;
  const RouterOptions& options_;
  std::shared_ptr<Dispatcher> handlers_;
  Events events_;

  std::shared_ptr<FinderSession> session_;
  std::optional<std::string> last_failure_;
  Timer retry_timer_;
  Duration retry_delay_;
  Timer first_contact_timer_;
  bool awaiting_first_contact_ = true;
  bool up_ = false;
  bool stopped_ = false;
  std::list<WaitingCall> waiting_;
};

}  // namespace xipc
