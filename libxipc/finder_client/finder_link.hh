#pragma once

// A router's connection to its finder, made again whenever it breaks.
//
// At first, calls wait: a daemon may start before its finder. That "first contact" ends when the
// finder answers or refuses, or after `connect_timeout`. From then on a call with no link fails at
// once, while the link is tried again at growing intervals.

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "libxipc/admission/admission.hh"
#include "libxipc/engine/finder_session.hh"
#include "libxipc/finder_client/finder_address.hh"
#include "libxipc/io/session_group.hh"
#include "libxipc/operations/launcher.hh"
#include "libxipc/transports/key_file.hh"

namespace xipc {

class FinderLink {
 public:
  /// As in RouterOptions.
  struct Settings {
    /// It must not hold a host name.
    FinderAddress address;
    Duration connect_timeout;
    bool rejoins;
    bool traces;
    std::shared_ptr<KeyFile> keys{};
  };

  struct Events {
    UniqueFunction<void()> up;
    /// The link broke, or none was made in time.
    UniqueFunction<void(const Error&)> down;
  };

  /// `handlers` take the finder's own calls.
  FinderLink(SessionGroup& group, Launcher& launcher, Admission& admission, Settings settings,
             std::shared_ptr<Dispatcher> handlers);

  void start(Events events);

  /// Says that the finder has answered, so that if the link breaks it is retried promptly.
  void confirm();

  /// Calls the finder. Until the first contact the call waits; with no link it fails with 200, and
  /// past `max_finder_backlog_bytes` with 212. `done` never runs inside this call. Returns a number
  /// for withdraw().
  std::uint64_t call(std::string_view method, Args args, Completion done);

  /// Drops a call that still waits for the first contact.
  void withdraw(std::uint64_t number);

  /// A call about this one link, which requires is_up(). If the link breaks first, `callback` is
  /// dropped unrun.
  template <typename Method, typename Callback>
  void ask(const typename Method::Args& args, Callback callback) {
    session_->call<Method>("finder", args,
                           [this, link = links_made_, callback = std::move(callback)](
                               const Result<typename Method::ReplyView>& reply) mutable {
                             if (is_current(link)) callback(reply);
                           });
  }

  [[nodiscard]] bool is_up() const { return up_; }

  /// Whether the finder is keeping up, so that more can be asked. Requires is_up().
  [[nodiscard]] bool has_room() const {
    return session_->pending_bytes() < group_.context()->limits.max_queued_bytes;
  }

  /// A failure while there is no link and an attempt to make one has failed.
  [[nodiscard]] Result<void> last_attempt() const;

  /// Stops reconnecting, and fails the calls that wait.
  void stop();

 private:
  struct WaitingCall {
    std::string method;
    Args args;
    Completion done;

    [[nodiscard]] std::size_t size() const { return method.size() + args.view().bytes().size(); }
  };

  Result<std::shared_ptr<FinderSession>> dial();
  void connect();
  void ask_on_second_link();
  void judge_first_link_soon(bool was_second_answered);
  void send(std::string_view method, const Args& args, Completion done);
  std::map<std::uint64_t, WaitingCall> take_waiting_calls();
  void handle_established();
  void handle_closed(const Error& reason);
  void give_up_waiting();
  void fail_waiting_calls();
  [[nodiscard]] Error no_finder() const;
  [[nodiscard]] bool is_current(std::uint64_t link) const { return up_ && link == links_made_; }

  SessionGroup& group_;
  Launcher& launcher_;
  Admission& admission_;
  Settings settings_;
  std::shared_ptr<Dispatcher> handlers_;
  Events events_;

  std::shared_ptr<FinderSession> session_;
  std::shared_ptr<FinderSession> second_link_;
  Timer second_link_timer_;
  std::optional<std::string> last_failure_;
  Timer retry_timer_;
  Duration retry_delay_;
  Timer first_contact_timer_;
  bool awaiting_first_contact_ = true;
  bool up_ = false;
  bool stopped_ = false;
  std::map<std::uint64_t, WaitingCall> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::uint64_t last_number_ = 0;
  std::uint64_t links_made_ = 0;
  std::uint64_t last_refused_link_ = 0;
};

}  // namespace xipc
