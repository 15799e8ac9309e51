#pragma once

// The answering end of a connection. consume() takes each request from a batch that was read, finds
// its method by the key, and gives it to the ReplyPort. Answers come back as send_reply() or
// send_error(), and wait in the output until the turn ends.
//
// Requests run in order. While replies back up, or too many calls are unanswered, the session stops
// reading, so a caller can only ever slow itself down. target_session_ticks.cc has what it does as
// time passes.

#include <memory>
#include <optional>
#include <string>

#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/engine/session.hh"
#include "libxipc/wire/compact_frame.hh"
#include "libxipc/wire/frame.hh"

namespace xipc {

class TargetSession final : public Session, private ReplySink {
 public:
  TargetSession(std::shared_ptr<SessionContext> context, std::unique_ptr<Channel> channel,
                std::string_view family, std::shared_ptr<Dispatcher> dispatcher);
  ~TargetSession() override { port_->disconnect(); }

  /// The bytes that tell a caller why it gets no session: a failed reply to no call.
  static std::string refusal_message(const std::string& reason);

  /// Refuses new calls from now on, and finishes once no reply is owed. Until then, keepalives are
  /// answered as ever.
  void wind_down() override;

  [[nodiscard]] Role role() const override { return Role::target; }

  /// Whether it holds as many of the caller's calls as it may, and whether another waits for that.
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool is_paused() const { return call_must_wait_ && !is_write_blocked(); }

  /// Answers 212 to the calls that do not fit, in place of pausing, until a tick passes with none.
  void shed_excess();

 private:
  std::size_t consume(Bytes input) override;
  [[nodiscard]] bool accepts_input() const override;
  [[nodiscard]] bool answers_after_end() const override { return true; }
  [[nodiscard]] bool owes_replies() const override { return port_->unanswered_calls() != 0; }
  void on_serviced() override;
  void on_tick(Duration elapsed) override;
  [[nodiscard]] Duration time_to_next_check() const override;
  void on_closed(const Error* /*reason*/) override { port_->disconnect(); }

  Result<void> send_reply(std::uint32_t seqno, const ArgsWriter& values) override;
  void send_error(std::uint32_t seqno, const Error& error) override;

  [[nodiscard]] bool has_room_for_call() const;
  [[nodiscard]] bool can_take_call() const;

  // These return the bytes that they took, which is none if the frame is not whole or must wait.
  std::size_t take_compact_frame(const Reader& in);
  std::size_t take_full_frame(const Reader& in);

  bool handle_request(std::uint32_t seqno, Bytes payload);
  bool handle_call(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args);
  void shed_call(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args);
  void remember(std::string_view xrl);
  MethodRecord* look_up(std::string_view xrl);
  bool refuse_or_await_key(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args);
  void refuse_call(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args,
                   const Error& error);
  void answer_keepalive(std::uint32_t seqno);
  void show_life();
  void refuse_large_frame(std::uint32_t seqno, std::uint64_t frame_size);
  Result<void> send_uncommon_reply(std::uint32_t seqno, const ArgsWriter& values);
  void queue_reply(std::uint32_t seqno, const ArgsWriter& values);
  [[nodiscard]] bool would_overflow(std::size_t frame_size) const;
  void queue_error(std::uint32_t seqno, const Error& error);

  std::shared_ptr<Dispatcher> dispatcher_;
  boost::intrusive_ptr<ReplyPort> port_;

  /// Most calls repeat the one before, and then cost no hashing. Empty if that was too long.
  std::string last_xrl_;
  /// Null until it has been looked up.
  MethodRecord* last_method_ = nullptr;
  AcceptedKeys accepted_keys_;
  /// Set while the next call waits for a key that the finder is about to tell us.
  std::optional<Subscription> key_wait_;

  /// XORP's callers number their frames from 0, and ours never use that number.
  std::optional<bool> is_xorp_caller_;
  std::size_t keepalives_answered_early_ = 0;

  /// Not reading holds back only new calls, while those deferred may all be answered at once. So
  /// each unanswered call is taken to need room for a reply as large as the largest deferred one.
  std::size_t expected_reply_size_ = 0;
  std::size_t largest_deferred_reply_this_tick_ = 0;

  /// Set once the caller has sent one.
  bool sends_compact_frames_ = false;
  bool call_must_wait_ = false;
  bool winding_down_ = false;
  bool is_shedding_ = false;
  bool has_shed_this_tick_ = false;
  std::uint64_t bytes_out_at_last_tick_ = 0;
  Duration idle_time_{};
};

}  // namespace xipc
