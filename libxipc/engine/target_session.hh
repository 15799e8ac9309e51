#pragma once

// The answering end of a connection. consume() takes each request from a batch that was read, finds
// its method by the key, and gives it to the ReplyPort. Answers come back as send_reply() or
// send_error(), and wait in the output until the turn ends.
//
// Requests run in order. The session stops reading while the caller has used up its share of the
// Budget, so a caller can only ever slow itself down. What it writes is in
// target_session_replies.cc, and what it does as time passes in target_session_ticks.cc.

#include <memory>
#include <optional>
#include <string>

#include "libxipc/engine/called_methods.hh"
#include "libxipc/engine/keepalive.hh"
#include "libxipc/engine/reply_writer.hh"
#include "libxipc/engine/session.hh"

namespace xipc {

// The sink comes first, since a later base costs each call through it a jump.
class TargetSession final : private ReplySink, public Session {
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

 private:
  /// Told by the number of the first frame. XORP's is 0, which ours never use.
  enum class Caller : std::uint8_t { unknown, xorp, greeted, other };

  std::size_t consume(Bytes input) override;
  [[nodiscard]] bool accepts_input() const override;
  [[nodiscard]] bool answers_after_end() const override { return true; }
  [[nodiscard]] bool owes_replies() const override { return port_->unanswered().calls != 0; }
  void on_serviced() override;
  void on_tick(Duration elapsed) override;
  [[nodiscard]] Duration time_to_next_check() const override;
  void on_closed(const Error* reason) override;
  [[nodiscard]] Budget::Use use() const override;
  void evict() override;

  Result<void> send_reply(std::uint32_t seqno, const ArgsWriter& values) override;
  void send_empty_reply(std::uint32_t seqno) override;
  void send_error(std::uint32_t seqno, const Error& error) override;

  // These return the bytes that they took, which is none if the frame is not whole or must wait.
  std::size_t take_short_frame(const Reader& in);
  std::size_t take_full_frame(Reader in);

  bool admit_frame(std::uint32_t seqno, std::uint64_t size, bool is_call, const Reader& in);
  bool admit_uncommon_frame(std::uint32_t seqno, std::uint64_t size, bool is_call, bool is_whole);
  [[nodiscard]] bool is_expected(FrameType type) const;
  void note_first_frame(std::uint32_t seqno);
  std::size_t stop_at_nonsense();
  void handle_news(const FrameHeader& header);

  // These give false, with nothing done, if the call must wait for its key.
  bool handle_request(std::uint32_t seqno, Bytes payload);
  bool handle_call(std::uint32_t seqno, MethodRecord* method, std::string_view xrl,
                   const PackedArgs& args);
  bool refuse_or_await_key(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args);

  void refuse_call(std::uint32_t seqno, std::string_view xrl, const PackedArgs& args,
                   const Error& error);
  void refuse_for_abandoned_calls(std::uint32_t seqno, std::string_view xrl,
                                  const PackedArgs& args);
  Result<void> send_uncommon_reply(std::uint32_t seqno, const ArgsWriter& values);
  void queue_error(std::uint32_t seqno, const Error& error);
  void queue_stale_key(std::string_view keyed_name);
  void note_long_output(std::size_t unsent_before);
  void answer_keepalive(std::uint32_t seqno);
  void show_life();
  void look_for_calls_given_up();
  void warn_of_pause();

  std::shared_ptr<Dispatcher> dispatcher_;
  boost::intrusive_ptr<ReplyPort> port_;
  CalledMethods methods_;
  /// As they were when the batch began.
  Budget::Allowance allowance_;
  bool is_overrun_ = false;
  Caller caller_ = Caller::unknown;
  ReplyWriter writer_;

  /// The size of the next frame, if that waits for the budget, and what wakes it.
  std::size_t waiting_frame_ = 0;
  Subscription budget_wait_;
  /// The size of the next frame, if that is large and being read.
  std::size_t large_frame_ = 0;
  /// Set while the next call waits for a key that the finder is about to tell us.
  std::optional<Subscription> key_wait_;

  FrameStarts frame_starts_;
  IdleTime idle_time_;
  std::size_t keepalives_answered_early_ = 0;
};

}  // namespace xipc
