#pragma once

// Either end of a finder link. Unlike other connections, it carries calls as text, both ends make
// and answer them, and they need no keys.
//
// Only the finder ever stops reading, or both ends could wait for each other. A client that falls
// too far behind is dropped, since it would otherwise miss news of a death and never know.

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/engine/session.hh"
#include "libxipc/wire/completion.hh"
#include "libxipc/wire/finder_message.hh"

namespace xipc {

class FinderSession final : public Session, private ReplySink {
 public:
  FinderSession(std::shared_ptr<SessionContext> context, std::unique_ptr<Channel> channel,
                std::string_view family, std::shared_ptr<Dispatcher> dispatcher, Role role);
  ~FinderSession() override { port_->disconnect(); }

  /// The bytes that tell a client why it gets no session. They answer the first call that it is
  /// about to make, so that XORP's clients show the reason too.
  static std::string refusal_message(const std::string& reason);

  /// Whether such a call is within the size of a message.
  static bool fits(std::string_view target, std::string_view method, const ArgsView& args);

  /// Requires fits(), and that the session is not closed. `done` never runs inside this call.
  void call(std::string_view target, std::string_view method, const ArgsView& args,
            Completion done);

  template <typename Method, typename Callback>
  void call(std::string_view target, const typename Method::Args& args, Callback&& callback) {
    call(target, Method::name, Args(pack(args)),
         typed_completion<Method>(std::forward<Callback>(callback)));
  }

  /// The calls that the peer has yet to answer, and their size.
  [[nodiscard]] std::size_t pending_calls() const { return pending_.size(); }
  [[nodiscard]] std::size_t pending_bytes() const { return pending_bytes_; }

  [[nodiscard]] Role role() const override { return role_; }

  /// Logs every message.
  void set_tracing(bool tracing) { tracing_ = tracing; }

 private:
  /// As in XORP.
  static constexpr std::uint32_t first_seqno = 1001;

  struct PendingCall {
    Completion done;
    std::size_t size = 0;
  };

  std::size_t consume(Bytes input) override;
  [[nodiscard]] bool accepts_input() const override;
  [[nodiscard]] bool answers_after_end() const override { return role_ == Role::finder; }
  void on_tick(Duration elapsed) override;
  [[nodiscard]] Duration time_to_next_check() const override;
  void on_closed(const Error* reason) override;
  [[nodiscard]] Budget::Use use() const override;

  Result<void> send_reply(std::uint32_t seqno, const ArgsWriter& values) override;
  void send_error(std::uint32_t seqno, const Error& error) override;

  Completion observe(std::string_view target, std::string_view method, const ArgsView& args);
  void handle_message(std::string_view text);
  void handle_call(const FinderMessage& message);
  void handle_reply(const FinderMessage& message);
  void send(const std::string& text);
  void trace(std::string_view direction, std::string_view text);

  std::shared_ptr<Dispatcher> dispatcher_;
  boost::intrusive_ptr<ReplyPort> port_;
  Role role_;
  bool tracing_ = false;
  /// Set once a call has been left out, after which the client's view cannot be trusted.
  bool client_fell_behind_ = false;
  std::uint32_t last_seqno_ = first_seqno - 1;
  std::map<std::uint32_t, PendingCall> pending_;
  std::size_t pending_bytes_ = 0;
  /// When each unanswered call was traced, by whether this end made it and by its number.
  std::map<std::pair<bool, std::uint32_t>, std::chrono::steady_clock::time_point> traced_calls_;
  Duration time_without_reply_{};
};

}  // namespace xipc
